// The rows of a text vector file: a key, then numbers.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vsm {

struct VectorRows {
  std::vector<std::string_view> keys;
  std::vector<float> values;
  size_t bytes_read = 0;  // If `malformed`, the start of the line at fault.
  bool malformed = false;
};

// Reads up to `limit` rows from whole lines, passing over blank ones. The last `dim` fields of a
// row are finite numbers, and what precedes them is the key, spaces and all.
VectorRows parse_vector_rows(std::string_view text, size_t dim, size_t limit);

// One line for each key, with the shortest digits that read back as the same float.
std::string format_vector_rows(std::span<const std::string> keys, const float* values, size_t dim);

}  // namespace vsm
