// Word2vec on thousands of warps, each training one stretch of text at a time.
#pragma once

#include "common/word2vec.h"
#include "cuda/launch.h"

namespace vsm::cuda {

constexpr int kMostWarpsPerBlock = 4;

struct alignas(16) KeptToken {
  uint32_t word;
  int32_t radius;
  float damping;
  uint32_t row;  // Of the input table or, with subwords, of the warp's ring.
};

struct Word2VecProgress {
  Tally tally;
  unsigned long long next_stretch;
};

// All pointers are to device memory.
struct Word2VecWork {
  const Stretch* stretches;
  int64_t n_stretches;
  Damping damping;
  KeptToken* kept;  // n_warps x longest_stretch, as working memory.
  float* rings;     // n_warps x ring_size x 2 x stride, with subwords.
  int32_t ring_size;
  int64_t n_warps;
  int64_t longest_stretch;
  Word2VecProgress* progress;  // Cleared by each launch.
};

void train_word2vec(const Word2VecJob& job, const Word2VecWork& work, int warps_per_block,
                    const Queue& queue);

// How many warps the device runs at once, or 0 if `dim` is too large for it.
int resident_word2vec_warps(bool cbow, bool subwords, int dim, int device);

}  // namespace vsm::cuda
