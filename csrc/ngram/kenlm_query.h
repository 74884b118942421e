// What KenLM's `query` prints about words and sentences.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace vsm::ngram {

// Line i has the tokens from offsets[i] up to offsets[i + 1]: its words, and perhaps </s>.
struct ScoredLines {
  std::string_view text;
  std::span<const int64_t> offsets;
  const int32_t* ids;  // 0 is the unknown word.
  const int32_t* lengths;
  const float* scores;
};

struct QueryReport {
  std::string text;
  double total = 0;  // Of the lines' sums, which are in single precision, as KenLM's are.
};

QueryReport report_on(const ScoredLines& lines, bool prints_words, bool prints_sentences);

}  // namespace vsm::ngram
