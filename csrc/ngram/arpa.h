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
  size_t bytes_read = 0;
};

// Skips blank lines, and stops before the first that is not such a row of known words.
ArpaRows parse_arpa_rows(std::string_view lines, int order, const WordTable& words);

// `backoffs` may be null.
std::string format_arpa_rows(const uint32_t* rows, int order, std::span<const float> probabilities,
                             const float* backoffs, const WordTable& words);

}  // namespace vsm::ngram
