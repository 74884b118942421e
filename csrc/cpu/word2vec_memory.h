// What one thread needs beside the tables to train word2vec.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "cpu/aligned_floats.h"
#include "cpu/kernels.h"

namespace vsm {

class Word2VecMemory {
 public:
  Word2VecMemory(const Word2VecJob& job, std::span<const Stretch> stretches)
      : length_(longest_of(stretches)),
        radii_(length_),
        words_(length_),
        windows_(length_),
        tags_(job.tag_offsets ? length_ : 0),
        input_rows_(length_),
        target_rows_(length_),
        noise_((length_ + kNoiseSpacing) * job.negatives),
        noise_rows_(noise_.size()),
        noise_places_(job.negatives + kStepOutputs),
        rows_(size_t{4} * job.combined_stride),
        ring_size_(job.parts ? ring_size(job.window, length_) : 0),
        ring_(size_t{2} * ring_size_ * job.stride) {}

  Word2VecScratch scratch() {
    return {.radii = radii_.data(),
            .words = words_.data(),
            .windows = windows_.data(),
            .tags = tags_.data(),
            .input_rows = input_rows_.data(),
            .target_rows = target_rows_.data(),
            .noise = noise_.data(),
            .noise_rows = noise_rows_.data(),
            .noise_places = noise_places_.data(),
            .rows = rows_.data(),
            .ring = ring_.data(),
            .ring_size = ring_size_};
  }

 private:
  static size_t longest_of(std::span<const Stretch> stretches) {
    int64_t longest = 0;
    for (const Stretch& one : stretches) longest = std::max(longest, one.end - one.begin);
    return longest;
  }

  size_t length_;
  std::vector<int32_t> radii_;
  std::vector<uint32_t> words_;
  std::vector<Window> windows_;
  std::vector<Tags> tags_;
  std::vector<float*> input_rows_;
  std::vector<float*> target_rows_;
  std::vector<uint32_t> noise_;
  std::vector<float*> noise_rows_;
  std::vector<int32_t> noise_places_;
  AlignedFloats rows_;
  int32_t ring_size_;
  AlignedFloats ring_;
};

}  // namespace vsm
