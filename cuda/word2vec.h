// Word2vec on thousands of warps, each training one stretch of text at a time. The ring kernel is
// for rows of up to 128 floats and windows that fit shared memory. The general one is for any size,
// and for what the ring kernel lacks: documents, two losses at once, sums and concatenations.
#pragma once

#include "common/word2vec.h"
#include "cuda/launch.h"

namespace vsm::cuda {

constexpr int kMostWarpsPerBlock = 4;  // Of the general kernel. The ring kernel has one.

// A token that subsampling has kept.
struct alignas(16) KeptToken {
  uint32_t word;
  int32_t radius;
  float damping;
  uint32_t row;  // Of the input table or, in the general kernel with subwords, of the warp's ring.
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
  int64_t n_warps;
  int64_t longest_stretch;
  Word2VecProgress* progress;  // Cleared by each launch.
};

// Where the general kernel holds tokens that are made of subwords. It is in device memory.
struct SubwordRings {
  float* rows;  // n_warps x size x 2 x stride
  int32_t size;
};

void train_with_general_kernel(const Word2VecJob& job, const Word2VecWork& work,
                               const SubwordRings& rings, int warps_per_block, const Queue& queue);

// How many warps the device runs at once, or 0 if `combined_dim` is too large for it.
int resident_general_warps(bool cbow, bool subwords, bool documents, int combined_dim, int device);

void train_with_ring_kernel(const Word2VecJob& job, const Word2VecWork& work, const Queue& queue);

// How many warps the device runs at once, or 0 if the ring kernel cannot take the job.
// Only the job's settings are read, not its arrays.
int resident_ring_warps(const Word2VecJob& job, int device);

}  // namespace vsm::cuda
