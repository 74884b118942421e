// Many binary searches in step, so that their waits for memory overlap.
#pragma once

#include <algorithm>
#include <cstdint>

namespace vsm::ngram {

constexpr uint32_t kMissing = UINT32_MAX;
constexpr size_t kSearchesAtOnce = 64;

struct Search {
  uint32_t first, size, wanted;
};

// Leaves in each `first` the place of `wanted` among its sorted keys, or kMissing. Keys has
// operator[] and prefetch. There are at most kSearchesAtOnce.
template <typename Keys>
void search_all(const Keys& keys, Search* searches, size_t count) {
  uint8_t open[kSearchesAtOnce];
  size_t n_open = 0;
  for (size_t i = 0; i < count; ++i) {
    keys.prefetch(searches[i].first + searches[i].size / 2);
    open[n_open] = i;
    n_open += searches[i].size > 1;
  }
  while (const size_t n_before = n_open) {
    n_open = 0;
    for (size_t i = 0; i < n_before; ++i) {
      Search& search = searches[open[i]];
      const uint32_t half = search.size / 2;
      search.first += half * (keys[search.first + half] <= search.wanted);
      search.size -= half;
      keys.prefetch(search.first + search.size / 2);
      open[n_open] = open[i];
      n_open += search.size > 1;
    }
  }
  for (Search* search = searches; search < searches + count; ++search) {
    if (search->size == 0 || keys[search->first] != search->wanted) search->first = kMissing;
  }
}

}  // namespace vsm::ngram
