// A stretch's noise words, drawn 32 at a time into a circular buffer in shared memory.
#pragma once

#include "common/word2vec.h"
#include "cuda/warp.cuh"

namespace vsm::cuda {

// The words are those of decision_of. There each is drawn afresh by every window that uses it.
class NoiseBuffer {
 public:
  // The buffer, then the noise_place of each negative.
  static __host__ VSM_DEVICE int64_t words_needed(const Word2VecJob& job) {
    return capacity(job) + job.negatives;
  }

  VSM_DEVICE NoiseBuffer(const Word2VecJob& job, uint32_t* memory)
      : job_(job),
        places_(memory),
        words_(memory + job.negatives),
        mask_(capacity(job) - 1),
        reach_(reach(job)),
        words_per_window_(words_per_draw(job)) {
    for (int negative = lane(); negative < job.negatives; negative += kWarp) {
      places_[negative] = noise_place(job, negative);
    }
    __syncwarp();
  }

  VSM_DEVICE void start_stretch() {
    window_start_ = -words_per_window_;
    n_drawn_ = 0;
  }

  VSM_DEVICE void start_window(const Stretch& stretch) {
    window_start_ += words_per_window_;
    VSM_NO_UNROLL for (; n_drawn_ < window_start_ + reach_; n_drawn_ += kWarp) {
      const int index = n_drawn_ + lane();
      __syncwarp();
      words_[index & mask_] = noise_word(job_, stretch, index);
      __syncwarp();
    }
  }

  VSM_DEVICE uint32_t word(int negative) const {
    return words_[(window_start_ + places_[negative]) & mask_];
  }

 private:
  // How many words a window spans.
  static __host__ VSM_DEVICE int reach(const Word2VecJob& job) {
    return noise_place(job, job.negatives - 1) + 1;
  }

  // A power of two, with room for a window's span and a draw past its end.
  static __host__ VSM_DEVICE int capacity(const Word2VecJob& job) {
    int size = 2 * kWarp;
    while (size < reach(job) + kWarp) size *= 2;
    return size;
  }

  const Word2VecJob& job_;
  uint32_t* const places_;
  uint32_t* const words_;
  const int mask_;
  const int reach_;
  const int words_per_window_;
  int window_start_ = 0;
  int n_drawn_ = 0;
};

}  // namespace vsm::cuda
