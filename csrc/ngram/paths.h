// Between the rows of a trie and the words of their n-grams, going through the trie in order.
#pragma once

#include <cstdint>
#include <span>

namespace vsm::ngram {

// One order, from bigrams up. The children of row i of the order below start at starts[i].
struct TrieOrder {
  std::span<const uint32_t> starts, words;
};

// Writes the words of `count` n-grams of the last order, from row `first` on.
void spell_ngrams(std::span<const TrieOrder> orders, uint32_t first, size_t count, uint32_t* words);

// The rows in the last order of the n-grams that start every `stride` words, or kMissing. Each
// search goes on from the one before, so it is quick only if the n-grams are sorted.
void find_sorted_ngrams(std::span<const TrieOrder> orders, const uint32_t* words, size_t stride,
                        std::span<uint32_t> rows);

}  // namespace vsm::ngram
