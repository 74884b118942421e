// Adding weighted vectors to scattered rows of a table, on one of several threads.
#pragma once

#include "cpu/nn/tasks.h"

namespace vsm::VSM_LEVEL {

// table[row] += weight * sources[source]
struct Addition {
  int32_t source, row;
  float weight;
};

// `list(offer)` calls `offer(addition, is_owned)` for each addition. Those that are owned are made
// in order, and then passed to `after`. They wait in a batch, so that there is no branch on their
// owner and their rows can be prefetched.
template <typename List, typename After>
VSM_INLINE void scatter(float* table, const float* sources, int64_t dim, const List& list,
                        const After& after) {
  constexpr int kBatch = 512, kAhead = 6;
  Addition batch[kBatch];
  int count = 0;
  const auto add_batch = [&] {
    for (int i = 0; i < count; ++i) {
      Team::prefetch(table + batch[least_of(i + kAhead, count - 1)].row * dim, dim);
      const Addition addition = batch[i];
      float* const row = table + addition.row * dim;
      const float* const source = sources + addition.source * dim;
      Team::each(dim, [&](auto at) { at.add(row, addition.weight * at.load(source)); });
      after(addition);
    }
    count = 0;
  };
  list([&](Addition addition, bool is_owned) {
    batch[count] = addition;
    count += is_owned;
    if (count == kBatch) add_batch();
  });
  add_batch();
}

}  // namespace vsm::VSM_LEVEL
