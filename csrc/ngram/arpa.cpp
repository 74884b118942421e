#include "ngram/arpa.h"

#include <charconv>
#include <cmath>
#include <stdexcept>

#include "text/ascii.h"
#include "text/numbers.h"

namespace vsm::ngram {
namespace {

// Empty at the end of the line.
std::string_view take_field(std::string_view& line) {
  size_t start = 0;
  while (start < line.size() && is_space(line[start])) ++start;
  size_t end = start;
  while (end < line.size() && !is_space(line[end])) ++end;
  const std::string_view field = line.substr(start, end - start);
  line.remove_prefix(end);
  return field;
}

bool parse_number(std::string_view field, float& number) {
  double wide = 0;
  const bool is_number = parse_whole(field, wide);
  number = std::fmax(std::fmin(wide, 1e30), -99);  // -99 is ARPA's zero.
  return is_number && !std::isnan(wide);
}

bool parse_row(std::string_view line, int order, const WordTable& words, ArpaRows& rows) {
  float probability;
  float backoff = 0;
  const std::string_view first = take_field(line);
  if (first.empty()) return true;
  if (!parse_number(first, probability)) return false;
  for (int i = 0; i < order; ++i) {
    const std::string_view word = take_field(line);
    rows.words.push_back(words.find(hash_word(word.data(), word.size())));
    if (word.empty() || rows.words.back() == WordTable::kAbsent) return false;
  }
  const std::string_view last = take_field(line);
  if (!(last.empty() || parse_number(last, backoff)) || !take_field(line).empty()) return false;
  rows.probabilities.push_back(probability);
  rows.backoffs.push_back(backoff);
  return true;
}

void append_number(std::string& text, float number) {
  char digits[32];
  text.append(digits, std::to_chars(digits, digits + sizeof digits, number).ptr);
}

}  // namespace

ArpaRows parse_arpa_rows(std::string_view lines, int order, const WordTable& words) {
  const std::string padded = std::string(lines).append(kWordPadding, '\0');
  ArpaRows rows;
  while (rows.bytes_read < lines.size()) {
    const size_t end = std::min(lines.find('\n', rows.bytes_read), lines.size() - 1) + 1;
    if (!parse_row({&padded[rows.bytes_read], end - rows.bytes_read}, order, words, rows)) break;
    rows.bytes_read = end;
  }
  rows.words.resize(rows.probabilities.size() * order);
  return rows;
}

std::string format_arpa_rows(const uint32_t* rows, int order, std::span<const float> probabilities,
                             const float* backoffs, const WordTable& words) {
  std::string text;
  for (size_t row = 0; row < probabilities.size(); ++row) {
    append_number(text, probabilities[row]);
    for (int i = 0; i < order; ++i, ++rows) {
      if (*rows >= words.size()) throw std::invalid_argument("a word is out of range");
      text.append(1, i ? ' ' : '\t').append(words.word(*rows));
    }
    if (backoffs) {
      text += '\t';
      append_number(text, backoffs[row]);
    }
    text += '\n';
  }
  return text;
}

}  // namespace vsm::ngram
