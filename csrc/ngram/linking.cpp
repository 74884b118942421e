#include "ngram/linking.h"

#include <algorithm>

namespace vsm::ngram {
namespace {

// std::popcount is a function call where the processor's baseline lacks the instruction.
uint32_t count_ones(uint32_t bits) {
  bits -= bits >> 1 & 0x55555555;
  bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
  return ((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

}  // namespace

void index_places(std::span<const Entry> entries, const PlaceIndex& index) {
  constexpr size_t kGroup = PlaceIndex::kGroup;
  std::vector<uint32_t> n_before(index.n_orders);
  NewNgrams* result = index.groups;
  for (size_t first = 0; first < entries.size(); first += kGroup) {
    const std::span group = entries.subspan(first, std::min(kGroup, entries.size() - first));
    for (size_t i = 0; i < group.size(); ++i) {
      const Entry coming = entries[std::min(first + i + kGroup, entries.size() - 1)];
      __builtin_prefetch(index.entry_of_place + coming.place);
      index.entry_of_place[group[i].place] = first + i;
    }
    for (uint32_t n = 0; n < index.n_orders; ++n) {
      const int order = n + 2;
      uint32_t bits = 0;
      for (size_t i = 0; i < group.size(); ++i) {
        bits |= static_cast<uint32_t>((group[i].shared < order) & (order <= group[i].length)) << i;
      }
      *result++ = {bits, n_before[n]};
      n_before[n] += count_ones(bits);
    }
  }
}

void link_places(std::span<const Entry> entries, const PlaceIndex& index,
                 std::span<uint32_t*> suffixes) {
  constexpr size_t kAhead = 16;
  // The text's last place has no entry, and no n-gram that ends there needs a link.
  const auto next_entry = [&](size_t i) {
    return &index.entry_of_place[entries[std::min(i, entries.size() - 1)].place + 1];
  };
  const auto group_of = [&](uint32_t entry) {
    return index.groups + entry / PlaceIndex::kGroup * index.n_orders;
  };
  for (size_t i = 0; i < entries.size(); ++i) {
    __builtin_prefetch(next_entry(i + 2 * kAhead));
    __builtin_prefetch(group_of(*next_entry(i + kAhead)));
    __builtin_prefetch(group_of(*next_entry(i + kAhead)) + index.n_orders - 1);
    const uint32_t next = *next_entry(i);
    const NewNgrams* const group = group_of(next);
    const uint32_t shift = PlaceIndex::kGroup - 1 - next % PlaceIndex::kGroup;
    const size_t length = entries[i].length;
    for (size_t n = std::max<size_t>(entries[i].shared, 2) - 2; n + 2 < length; ++n) {
      *suffixes[n]++ = group[n].n_before + count_ones(group[n].bits << shift) - 1;
    }
  }
}

}  // namespace vsm::ngram
