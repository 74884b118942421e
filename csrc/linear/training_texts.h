// A corpus of word ids, as the rows that each text is the mean of.
#pragma once

#include <vector>

#include "linear/hashing.h"

namespace vsm::linear {

// Sequence i is ids[offsets[i]] ... ids[offsets[i + 1] - 1].
struct Sequences {
  std::span<const int32_t> ids;
  std::span<const int64_t> offsets;

  size_t size() const { return offsets.size() - 1; }
  std::span<const int32_t> operator[](size_t i) const {
    return ids.subspan(offsets[i], offsets[i + 1] - offsets[i]);
  }
};

class TrainingTexts {
 public:
  static constexpr uint32_t kNoRow = UINT32_MAX;

  // Word i is the bytes of `utf8` up to ends[i].
  TrainingTexts(Sequences texts, std::string_view utf8, std::span<const int64_t> ends,
                const NgramRules& rules);

  // Adds how often each bucket is that of a word n-gram, and of a character n-gram.
  void count_word_ngrams(std::span<float> counts) const;
  void count_subwords(std::span<const int64_t> word_counts, std::span<float> counts) const;

  // Gives each word, then kEndOfText, and each bucket a row or kNoRow.
  void set_rows(std::span<const uint32_t> of_words, std::vector<uint32_t> of_buckets);

  // Appends a text's rows. `hashes` is working memory.
  void add_rows_of(size_t text, std::vector<uint32_t>& rows, std::vector<int32_t>& hashes) const;

  const Sequences& texts() const { return texts_; }
  size_t n_words() const { return ends_.size(); }
  uint32_t n_buckets() const { return rules_.subwords.n_buckets; }

 private:
  enum class Kind : uint8_t { kWord, kLabel, kEnd };

  std::string_view letters_of(size_t word) const;
  void find_subwords(size_t word, std::vector<uint32_t>& buckets) const;
  void add_rows_with_subwords(size_t text, std::vector<uint32_t>& rows) const;

  // The words that count, as a `TextReader` would choose them. The last is n_words(), the end.
  template <typename OnWord>
  void each_word(size_t text, OnWord on_word) const;

  Sequences texts_;
  std::string_view utf8_;
  std::span<const int64_t> ends_;
  NgramRules rules_;
  std::vector<Kind> kinds_;
  bool are_all_words_ = true;
  std::vector<int32_t> hashes_;
  std::vector<uint32_t> word_rows_;
  std::vector<int64_t> word_offsets_;  // Into word_rows_. Without subwords each has one, or kNoRow.
  std::vector<uint32_t> bucket_rows_;
};

}  // namespace vsm::linear
