#include "ngram/paths.h"

#include <algorithm>
#include <vector>

#include "ngram/search.h"

namespace vsm::ngram {
namespace {

// The first place from `place` up to `end` whose word is not below `wanted`.
size_t gallop(const uint32_t* words, size_t place, size_t end, uint32_t wanted) {
  if (place >= end || words[place] >= wanted) return place;
  size_t step = 1;
  for (; place + step < end && words[place + step] < wanted; step *= 2) place += step;
  return std::lower_bound(words + place + 1, words + std::min(place + step, end), wanted) - words;
}

}  // namespace

void spell_ngrams(std::span<const TrieOrder> orders, uint32_t first, size_t count,
                  uint32_t* words) {
  if (count == 0) return;
  const size_t length = orders.size() + 1;
  std::vector<uint32_t> rows(count);
  for (size_t i = 0; i < count; ++i) rows[i] = first + i;
  std::vector<uint32_t> parents;
  for (size_t n = orders.size(); n > 0; --n) {
    const auto [starts, last_words] = orders[n - 1];
    // Each context marks where its children start, and a running sum gives each row its context.
    const uint32_t lowest = rows.front();
    const uint32_t highest = rows.back();
    auto start = std::ranges::upper_bound(starts, lowest);
    parents.assign(highest - lowest + 1, 0);
    parents[0] = start - starts.begin() - 1;
    for (; *start <= highest; ++start) ++parents[*start - lowest];
    for (size_t i = 1; i < parents.size(); ++i) parents[i] += parents[i - 1];
    for (size_t i = 0; i < count; ++i) {
      words[i * length + n] = last_words[rows[i]];
      rows[i] = parents[rows[i] - lowest];
    }
  }
  for (size_t i = 0; i < count; ++i) words[i * length] = rows[i];
}

void find_sorted_ngrams(std::span<const TrieOrder> orders, const uint32_t* words, size_t stride,
                        std::span<uint32_t> rows) {
  std::vector<uint32_t> path(orders.size() + 1, kMissing);  // The rows of the latest's prefixes.
  const uint32_t* before = words;
  for (uint32_t& row : rows) {
    size_t n = 0;
    while (n < path.size() && words[n] == before[n] && path[n] != kMissing) ++n;
    bool goes_on = n > 0 && n < path.size() && words[n] > before[n] && path[n] != kMissing;
    if (n == 0) path[n++] = words[0];
    for (; n < path.size(); ++n, goes_on = false) {
      const auto [starts, last_words] = orders[n - 1];
      const size_t parent = path[n - 1];
      if (parent + 1 >= starts.size()) {
        path[n] = kMissing;
        continue;
      }
      const size_t end = starts[parent + 1];
      const size_t from = goes_on ? path[n] + 1 : starts[parent];
      const size_t place = gallop(last_words.data(), from, end, words[n]);
      path[n] = place < end && last_words[place] == words[n] ? place : kMissing;
    }
    row = path.back();
    before = words;
    words += stride;
  }
}

}  // namespace vsm::ngram
