// The rows of an ARPA file: a probability, the words, and perhaps a back-off.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "text/word_table.h"

namespace vsm::ngram {

struct ArpaRows {
  std::vector<uint32_t> words;  // `order` for each row.
  std::vector<float> probabilities, backoffs;
  size_t n_rows_read = 0;  // With those that were left out.
  size_t n_lines_read = 0;
  size_t bytes_read = 0;
};

// In both functions, the last three of `words` are </s>, <unk> and <s>. A row has the id of </s>
// for <s> too, which can only be its first word.

// For an order from 2 up. It skips blank lines, and stops before the first that is not a row of
// known words. N-grams that no text has, such as <s> <s>, are left out.
ArpaRows parse_arpa_rows(std::string_view lines, int order, const WordTable& words);

// `backoffs` may be null. Unigrams are printed with the ids that they have.
std::string format_arpa_rows(const uint32_t* rows, int order, std::span<const float> probabilities,
                             const float* backoffs, const WordTable& words);

}  // namespace vsm::ngram
