// Counting n-grams of every order with one sort: of the text's places, by the words from each on.
//
// The text has `end` before its first sentence and after each. At the start of an n-gram that id
// means <s>, and anywhere else </s>, which closes it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace vsm::ngram {

constexpr int kMostOrder = 4095;

struct Text {
  std::span<const int32_t> tokens;
  int32_t end, n_words;
  int order;
};

// A place, the length of the longest n-gram there, and how much of that the place before it in
// sorted order shares. The rest of its n-grams are new.
struct Entry {
  uint64_t place : 40, length : 12, shared : 12;
};

struct Record {
  uint64_t key;  // As many of the next words as fit.
  Entry entry;
};

// Sorts the places of the words from `first_word` on. Those of word first_word + i go to
// entries[starts[i]], and `records` is as long. Returns the number of n-grams of each order.
std::vector<int64_t> sort_places(const Text& text, int32_t first_word,
                                 std::span<const int64_t> starts, Record* records, Entry* entries);

// One order of a trie. The children of n-gram i run from starts[i] to starts[i + 1] in the next.
struct CountedLevel {
  uint32_t *words, *starts;
  int64_t* counts;
  int64_t next;  // Where the next n-gram goes. A unigram goes to its word's id.
};

void fill_levels(const Text& text, std::span<const Entry> entries, std::span<CountedLevel> levels);

struct ListedNgram {
  uint32_t context, word, row;
};

// For n-grams that come as a list. Writes the first row of each distinct one, by context and then
// by word, and returns how many they are. `dealt` is scratch space for them all.
size_t sort_ngrams(std::span<const uint32_t> contexts, const uint32_t* words, ListedNgram* dealt,
                   uint32_t* rows);

}  // namespace vsm::ngram
