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
      : words_(longest_of(stretches)),
        noise_((words_.size() + kNoiseSpacing) * job.negatives),
        noise_places_(job.negatives),
        windows_(words_.size()),
        ring_size_(job.parts ? ring_size(job.window, words_.size()) : 0),
        rows_(2 * job.stride),
        ring_(size_t{2} * ring_size_ * job.stride) {}

  Word2VecScratch scratch() {
    Word2VecScratch scratch = {};
    scratch.words = words_.data(), scratch.windows = windows_.data();
    scratch.noise = noise_.data(), scratch.noise_places = noise_places_.data();
    scratch.rows = rows_.data();
    scratch.ring = ring_.data(), scratch.ring_size = ring_size_;
    return scratch;
  }

 private:
  static size_t longest_of(std::span<const Stretch> stretches) {
    int64_t longest = 0;
    for (const Stretch& one : stretches) longest = std::max(longest, one.end - one.begin);
    return longest;
  }

  std::vector<uint32_t> words_, noise_;
  std::vector<int32_t> noise_places_;
  std::vector<Window> windows_;
  int32_t ring_size_;
  AlignedFloats rows_, ring_;
};

}  // namespace vsm
