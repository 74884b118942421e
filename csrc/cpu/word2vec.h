// Word2vec on all threads.
#pragma once

#include <span>

#include "common/word2vec.h"
#include "cpu/kernels.h"

namespace vsm {

// Threads take the stretches in order and update the tables without locks.
Tally train_word2vec(const Word2VecJob& job, std::span<const Stretch> stretches,
                     const Kernels& kernels, int threads);

}  // namespace vsm
