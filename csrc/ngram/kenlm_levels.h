// KenLM's tables, queried where they lie in its file. lm/ngram/kenlm/layout.py describes them.
// Both kinds find an n-gram by its suffix and its first word.
#pragma once

#include "ngram/probing.h"

namespace vsm::ngram {

// From the model's ids to the file's. There <unk> is 0, and <s> and </s> lie among the words.
class KenlmIds {
 public:
  // A marker that the file lacks has the id 0.
  KenlmIds(uint32_t n_words, uint32_t start, uint32_t end)
      : n_words_(n_words),
        start_(start),
        end_(end),
        first_gap_(std::min(start - 1, end - 1)),
        second_gap_(std::max(start - 1, end - 1) - 1) {}

  uint32_t of_first_word(uint32_t word) const { return word == n_words_ ? start_ : of_word(word); }
  uint32_t of_last_word(uint32_t word) const { return word == n_words_ ? end_ : of_word(word); }

  // The number of ids in the file.
  uint32_t size() const { return n_words_ + 1 + (start_ != 0) + (end_ != 0); }

 private:
  uint32_t of_word(uint32_t word) const {
    return word < n_words_ ? word + 1 + (word >= first_gap_) + (word >= second_gap_) : 0;
  }

  uint32_t n_words_, start_, end_;
  uint32_t first_gap_, second_gap_;  // The first words that come after one marker, and after both.
};

// The file has no checksums. This keeps damage from making a score NaN or infinitely good.
inline float bounded(float log10_value) { return log10_value < 1000 ? log10_value : kLogZero; }

// A node is the n-gram's hash.
class KenlmProbingLevel : public Level {
 public:
  KenlmProbingLevel(LinearTable table, KenlmIds ids, bool holds_bigrams)
      : table_(table), ids_(ids), holds_bigrams_(holds_bigrams) {}
  void find(const Queries& queries, const Matches& matches) const override;
  uint64_t expect(uint64_t suffix, uint32_t first_word) const override;
  void hash_all(std::span<const uint32_t> first_words, uint64_t* nodes) const override;

 private:
  LinearTable table_;
  KenlmIds ids_;
  bool holds_bigrams_;
};

// A node is the first record, in the next order, of the n-grams that end with this one. Its rank is
// their number.
class KenlmTrieLevel : public Level {
 public:
  struct Records {
    const uint8_t* bytes;
    uint64_t size;
    uint32_t word_bits, probability_bits, backoff_bits, pointer_bits;
    const uint8_t* probability_codebook;  // Null unless quantised.
    const uint8_t* backoff_codebook;
    const uint8_t* pointer_array;  // Null unless pointers are compressed.
    uint64_t pointer_array_size;

    uint32_t record_bits() const {
      return word_bits + probability_bits + backoff_bits + pointer_bits;
    }
  };

  static constexpr size_t kUnigramBytes = 16;

  // Only the level of bigrams has `unigrams`: a row for each of the file's ids, and one more.
  KenlmTrieLevel(const Records& records, KenlmIds ids, const uint8_t* unigrams)
      : records_(records), ids_(ids), unigrams_(unigrams) {}
  void find(const Queries& queries, const Matches& matches) const override;

 private:
  Records records_;
  KenlmIds ids_;
  const uint8_t* unigrams_;
};

}  // namespace vsm::ngram
