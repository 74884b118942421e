#include "text/labelled_lines.h"

#include <algorithm>
#include <vector>

#include "text/ascii.h"

namespace vsm {
namespace {

size_t past_spaces(std::string_view line, size_t at) {
  while (at < line.size() && is_space(line[at])) ++at;
  return at;
}

// Appends what is left of the line to `texts`. A label takes the white space after it along.
void take_labels(std::string_view line, std::string_view prefix, std::string& texts,
                 std::vector<std::string_view>& labels) {
  const size_t start = texts.size();
  size_t copied = past_spaces(line, 0);
  for (size_t at = line.find(prefix, copied); at != line.npos; at = line.find(prefix, at)) {
    size_t end = at + prefix.size();
    while (end < line.size() && !is_space(line[end])) ++end;
    if (at == 0 || is_space(line[at - 1])) {
      labels.push_back(line.substr(at, end - at));
      texts.append(line, copied, at - copied);
      copied = past_spaces(line, end);
    }
    at = end;
  }
  texts.append(line, copied);
  while (texts.size() > start && is_space(texts.back())) texts.pop_back();
}

}  // namespace

SplitLines split_labels(std::string_view lines, std::string_view prefix, bool keeps_blank) {
  SplitLines split;
  split.texts.reserve(lines.size() + 1);
  std::vector<std::string_view> labels;
  for (size_t start = 0; start < lines.size(); ++split.n_lines) {
    const size_t end = std::min(lines.find('\n', start), lines.size());
    const size_t size_before = split.texts.size();
    labels.clear();
    take_labels(lines.substr(start, end - start), prefix, split.texts, labels);
    start = end + 1;

    if (labels.empty()) {
      const bool is_blank = split.texts.size() == size_before;
      if (is_blank && !keeps_blank) continue;
      if (!is_blank && split.first_unlabelled < 0) split.first_unlabelled = split.n_lines;
    }
    std::sort(labels.begin(), labels.end());
    labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
    for (const std::string_view label : labels) split.labels.append(label).push_back(' ');
    split.labels.push_back('\n');
    split.texts.push_back('\n');
  }
  return split;
}

}  // namespace vsm
