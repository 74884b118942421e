// Word2vec on all threads.
#pragma once

#include <span>

#include "common/word2vec.h"
#include "cpu/kernels.h"

namespace vsm {

// How many of each table's first rows every thread trains a copy of. See hot_rows.h.
struct HotRowCounts {
  uint32_t input = 0;
  uint32_t output = 0;
};

// Threads take the stretches in order and update the tables without locks. Their copies of the hot
// rows are averaged at the end.
Tally train_word2vec(const Word2VecJob& job, std::span<const Stretch> stretches,
                     const Kernels& kernels, int threads, HotRowCounts hot = {});

}  // namespace vsm
