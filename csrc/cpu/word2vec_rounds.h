// Word2vec whose result does not depend on the number of threads, or on their timing.
#pragma once

#include <span>

#include "common/word2vec.h"
#include "cpu/kernels.h"

namespace vsm {

struct Rounds {
  size_t size;  // In stretches.
  Damping damping;
};

// Each stretch of a round trains copies of the rows as they were at its start. The changes are
// then damped, and added in the order of the stretches.
Tally train_in_rounds(const Word2VecJob& job, std::span<const Stretch> stretches,
                      const Rounds& rounds, const Kernels& kernels, int threads);

}  // namespace vsm
