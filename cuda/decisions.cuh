// The yes-or-no decisions that predict a window's word, as decision_of gives them. An index past
// count() gives an unused decision, which still names a real row.
#pragma once

#include "cuda/noise_buffer.cuh"

namespace vsm::cuda {

// The word, then its negatives.
template <Loss TheLoss>
class NoiseDecisions {
 public:
  VSM_DEVICE NoiseDecisions(const Word2VecJob& job, uint32_t* memory)
      : job_(job), noise_(job, memory) {}

  VSM_DEVICE void start_stretch() { noise_.start_stretch(); }

  VSM_DEVICE void start_window(const Stretch& stretch, uint32_t target) {
    noise_.start_window(stretch);
    target_ = target;
  }

  VSM_DEVICE int count() const { return 1 + job_.negatives; }

  VSM_DEVICE Decision at(int index) const {
    const bool is_noise = index > 0 && index < count();
    const uint32_t row = is_noise ? noise_.word(index - 1) : target_;
    const bool is_skipped = TheLoss == Loss::kNegativeSampling && row == target_;
    return {row, index == 0 || (is_noise && !is_skipped), index == 0};
  }

 private:
  const Word2VecJob& job_;
  NoiseBuffer noise_;
  uint32_t target_;
};

// The nodes on the word's path through the tree.
class PathDecisions {
 public:
  VSM_DEVICE PathDecisions(const Word2VecJob& job, uint32_t*) : job_(job) {}

  VSM_DEVICE void start_stretch() {}

  VSM_DEVICE void start_window(const Stretch&, uint32_t target) {
    steps_ = job_.path_steps + job_.path_offsets[target];
    count_ = static_cast<int>(job_.path_offsets[target + 1] - job_.path_offsets[target]);
  }

  VSM_DEVICE int count() const { return count_; }

  VSM_DEVICE Decision at(int index) const {
    // Past the path's end, its last node stands in: any fixed row would be read by all warps.
    const uint32_t step = count_ > 0 ? steps_[min(index, count_ - 1)] : 0;
    return {step >> 1, index < count_, (step & 1) != 0};
  }

 private:
  const Word2VecJob& job_;
  const uint32_t* steps_;
  int count_;
};

}  // namespace vsm::cuda
