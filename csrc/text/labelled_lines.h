// Lines in fastText's format, where any token that starts with a prefix is a label.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace vsm {

// `texts` and `labels` have the same number of lines, each of which ends with LF.
struct SplitLines {
  std::string texts;              // Without their labels, and with no white space at either end.
  std::string labels;             // A line's distinct labels in byte order, with their prefix.
  int64_t n_lines = 0;            // Read, blank ones included.
  int64_t first_unlabelled = -1;  // The index of the first line that has text but no label.
};

// `prefix` is not empty, and holds no white space.
SplitLines split_labels(std::string_view lines, std::string_view prefix, bool keeps_blank);

}  // namespace vsm
