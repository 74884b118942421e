// From a trie of counts to probabilities.
#pragma once

#include <cstdint>
#include <span>

namespace vsm::ngram {

// found[i] is the child of parents[i] that has the word wanted[i], or kMissing. So it is if the
// parent is missing.
void find_children(std::span<const uint32_t> starts, const uint32_t* words,
                   std::span<const uint32_t> parents, const uint32_t* wanted, uint32_t* found);

// Adds 1 to the count of each n-gram's suffix.
void count_suffixes(std::span<const uint32_t> suffixes, int64_t* counts);

// p(w | h) = (count - discount) / total + share(h) p(w | shorter h), where share(h) is all the
// rest.
struct Smoothing {
  double discounts[3];  // For counts of 1, 2 and more.
  double per_word;      // Added to the total for each distinct word: 1 for Witten-Bell.
};

struct SmoothedLevel {
  const int64_t* counts;
  const bool* is_kept;       // May be null. A pruned n-gram's whole count goes to the share.
  const uint32_t* suffixes;  // The n-gram without its first word, in the order below.
  const float* below;        // That order's probabilities.
  float* probabilities;
};

// For the contexts whose children `starts` bounds.
void interpolate(std::span<const uint32_t> starts, const SmoothedLevel& level,
                 const Smoothing& smoothing, float* shares);

}  // namespace vsm::ngram
