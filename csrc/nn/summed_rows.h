// A table whose row i is the sum of the rows of another in bag i, as words are sums of morphemes.
//
// Each job visits only the marked rows, and finds them itself, so a GPU need not tell the host.
#pragma once

#include "nn/bags.h"

namespace vsm::nn {

// Each float is written once, so threads that score with one model may do this at the same time.
struct SumMarkedRows : Job {
  Bags bags;
  int64_t dim;
  const bool* marks;
  const float* table;
  float* sums;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    if (!marks[i]) return;
    const Bag bag = bags[i];
    team.each(dim, [&](auto at) {
      typename Team::Value sum = {};
      for (int j = 0; j < bag.size; ++j) sum += at.load(table + bag.items[j] * dim);
      at.store(sums + i * dim, sum);
    });
  }
};

// As SpreadRows, for the marked rows of `sources`. Each device then clears them and their marks.
struct MoveMarkedRows : SpreadRows {
  bool* marks;
  float* sources_to_clear;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    if (marks[i]) SpreadRows::run(i, team);
  }

  template <typename Team>
  VSM_BODY void clear(int64_t i, const Team& team) const {
    if (!marks[i]) return;
    team.each(dim, [&](auto at) { at.store(sources_to_clear + i * dim, typename Team::Value{}); });
    team.sync();
    team.once([&] { marks[i] = false; });
  }
};

}  // namespace vsm::nn
