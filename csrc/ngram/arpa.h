// The rows of an ARPA file: a probability, the words, and perhaps a back-off.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ngram/arpa_words.h"

namespace vsm::ngram {

struct ArpaRows {
  std::vector<uint32_t> words;  // `order` for each row.
  std::vector<float> probabilities, backoffs;
  size_t n_rows_read = 0;  // With those that were left out.
  size_t n_lines_read = 0;
  size_t bytes_read = 0;
};

// In both functions, a row has the id of </s> for <s> too, which can only be its first word.

// For an order from 2 up. It skips blank lines, and stops before the first that is not a row of
// known words. N-grams that no text has, such as <s> <s>, are left out.
ArpaRows parse_arpa_rows(std::string_view lines, int order, const ArpaWords& words);

// `backoffs` may be null. Unigrams are printed with the ids that they have.
std::vector<char> format_arpa_rows(const uint32_t* rows, int order,
                                   std::span<const float> probabilities, const float* backoffs,
                                   const ArpaWords& words);

}  // namespace vsm::ngram
