// From a text to the mean of its rows.
#pragma once

#include <string>
#include <vector>

#include "cpu/aligned_floats.h"
#include "linear/bucket_rows.h"
#include "linear/hashing.h"
#include "linear/input_rows.h"
#include "text/splitter.h"
#include "text/word_table.h"

namespace vsm::linear {

// What turns tokens into rows.
struct Features {
  const WordTable& dictionary;  // The words, each at its row, and then the labels.
  uint32_t n_words;
  int64_t n_rows;  // The least that the input table can have.
  NgramRules rules;
  BucketRows buckets;
  const Splitter* splitter;  // Null if every text comes split already.

  // Appends a token's own row and those of its character n-grams. Returns how many rows they count
  // as in a mean, or -1 for a label.
  int64_t add_rows_of(const HashedWord& token, std::vector<uint32_t>& rows) const;

  // The same for the word n-grams of the tokens that have these hashes.
  int64_t add_ngram_rows(std::span<const int32_t> hashes, std::vector<uint32_t>& rows) const;
};

// A zero byte parts tokens in any text. In one that is split, nothing else does.
struct Text {
  std::string_view bytes;
  bool is_split;
  bool has_end = true;  // Whether kEndOfText follows it.
};

// One thread's memory for reading texts. It keeps the sum of the rows of each word that it meets,
// so a word costs one row however many character n-grams it has. A result never depends on it.
class TextReader {
 public:
  TextReader(const Features& features, const InputRows& rows, const Kernels& kernels);

  // Padded with zeros, and valid until the next call.
  const float* mean_of(const Text& text);

  // The rows that the mean is of, in fastText's order, less any that are not stored.
  std::vector<uint32_t> rows_of(const Text& text);

 private:
  struct Word {
    int32_t n_rows;  // -1 for a label.
    int32_t hash;
  };

  void split(const Text& text);
  uint32_t remember(const HashedWord& token);
  void add_sum_to_total();

  const Features& features_;
  const InputRows& rows_;
  const Kernels& kernels_;
  const int32_t stride_;

  WordTable known_;
  std::vector<Word> words_;
  AlignedFloats word_sums_{0};
  size_t n_bytes_known_ = 0;

  std::string without_zeros_, buffer_;
  std::vector<HashedWord> tokens_;
  std::vector<uint32_t> word_ids_, row_ids_;
  std::vector<int32_t> hashes_;
  std::vector<float> sum_, total_;
};

}  // namespace vsm::linear
