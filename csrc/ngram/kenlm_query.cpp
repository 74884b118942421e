#include "ngram/kenlm_query.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "text/ascii.h"

namespace vsm::ngram {
namespace {

void append(std::string& text, int64_t number) {
  char digits[24];
  text.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
}

// The fewest digits, with an exponent only for a tiny number, and then with no leading zero.
void append(std::string& text, float number) {
  const bool is_tiny = number != 0 && std::abs(number) < 1e-6f;
  const auto format = is_tiny ? std::chars_format::scientific : std::chars_format::fixed;
  char digits[64];
  text.append(digits, std::to_chars(digits, std::end(digits), number, format).ptr);
  if (is_tiny && text[text.size() - 2] == '0') text.erase(text.size() - 2, 1);
}

// After a line's words comes </s>.
std::string_view take_word(std::string_view& line) {
  const auto start = std::find_if_not(line.begin(), line.end(), is_space);
  const auto end = std::find_if(start, line.end(), is_space);
  line = {end, line.end()};
  return start == end ? "</s>" : std::string_view(start, end);
}

}  // namespace

QueryReport report_on(const ScoredLines& lines, bool prints_words, bool prints_sentences) {
  QueryReport report;
  std::string& text = report.text;
  std::string_view rest = lines.text;
  for (size_t i = 0; i + 1 < lines.offsets.size(); ++i) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    float total = 0;
    int64_t n_unknown = 0;
    for (int64_t token = lines.offsets[i]; token < lines.offsets[i + 1]; ++token) {
      total += lines.scores[token];
      n_unknown += lines.ids[token] == 0;
      if (!prints_words) continue;
      append(text.append(take_word(line)) += '=', int64_t{lines.ids[token]});
      append(text += ' ', int64_t{lines.lengths[token]});
      append(text += ' ', lines.scores[token]);
      text += '\t';
    }
    report.total += total;
    if (!prints_sentences) continue;
    append(text += "Total: ", total);
    append(text += " OOV: ", n_unknown);
    text += '\n';
  }
  return report;
}

}  // namespace vsm::ngram
