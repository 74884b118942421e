#include "text/vector_rows.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "text/ascii.h"
#include "text/numbers.h"

namespace vsm {
namespace {

bool parse_float(std::string_view field, float& value) {
  return parse_whole(field, value) && std::isfinite(value);
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return text;
}

// Removes the last field from `line`, which has no white space at either end.
std::string_view pop_field(std::string_view& line) {
  size_t start = line.size();
  while (start > 0 && !is_space(line[start - 1])) --start;
  const std::string_view field = line.substr(start);
  line = trim(line.substr(0, start));
  return field;
}

// "route 66" is a key, but "cat 0.25" is a key and one number too many.
bool ends_in_fraction(std::string_view key) {
  const std::string_view last = pop_field(key);
  float value;
  return !key.empty() && last.find_first_of(".eE") != last.npos && parse_float(last, value);
}

bool parse_row(std::string_view line, size_t dim, VectorRows& rows) {
  if (dim > line.size()) return false;  // Before a header's claim allocates anything.
  const size_t first = rows.values.size();
  rows.values.resize(first + dim);
  for (size_t i = dim; i-- > 0;) {
    if (!parse_float(pop_field(line), rows.values[first + i])) return false;
  }
  // If lines end in CR alone, all but the last row would pass for its key.
  if (line.empty() || ends_in_fraction(line) || line.find('\r') != line.npos) return false;
  rows.keys.push_back(line);
  return true;
}

}  // namespace

VectorRows parse_vector_rows(std::string_view text, size_t dim, size_t limit) {
  VectorRows rows;
  while (rows.bytes_read < text.size() && rows.keys.size() < limit) {
    const size_t end = std::min(text.find('\n', rows.bytes_read), text.size() - 1) + 1;
    const std::string_view line = trim(text.substr(rows.bytes_read, end - rows.bytes_read));
    rows.malformed = !line.empty() && !parse_row(line, dim, rows);
    if (rows.malformed) break;
    rows.bytes_read = end;
  }
  rows.values.resize(rows.keys.size() * dim);
  return rows;
}

std::string format_vector_rows(std::span<const std::string> keys, const float* values, size_t dim) {
  std::string text;
  for (const std::string& key : keys) {
    text += key;
    for (size_t i = 0; i < dim; ++i) {
      char field[32] = {' '};
      text.append(field, std::to_chars(field + 1, std::end(field), *values++).ptr);
    }
    text += '\n';
  }
  return text;
}

}  // namespace vsm
