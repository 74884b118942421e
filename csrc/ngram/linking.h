// Each n-gram's suffix, from the sorted places of the text and with no search: the suffix of an
// n-gram at one place is the shorter n-gram at the next.
#pragma once

#include "ngram/sorting.h"

namespace vsm::ngram {

// Of 32 entries and one order: which start a new n-gram, and how many n-grams came before them.
struct NewNgrams {
  uint32_t bits, n_before;
};

struct PlaceIndex {
  static constexpr size_t kGroup = 32;

  uint32_t* entry_of_place;
  NewNgrams* groups;  // For each group of entries, `n_orders` of them from the bigrams up.
  size_t n_orders;
};

void index_places(std::span<const Entry> entries, const PlaceIndex& index);

// For a run of the entries. suffixes[i] is for order i + 3, from the run's first new n-gram on.
void link_places(std::span<const Entry> entries, const PlaceIndex& index,
                 std::span<uint32_t*> suffixes);

}  // namespace vsm::ngram
