#pragma once

#include <charconv>
#include <cstdlib>
#include <string>
#include <string_view>

namespace vsm {

// Whether all of `field` is a float or a double.
template <typename Number>
bool parse_whole(std::string_view field, Number& value) {
  if (field.empty()) return false;
#ifdef __cpp_lib_to_chars  // Apple's library lacks it.
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
  if (error == std::errc{}) return end == field.data() + field.size();
#endif
  // Slower, but it takes a leading plus sign and rounds what is too small to zero.
  const std::string copy(field);
  char* stop;
  value = sizeof value == 4 ? std::strtof(copy.c_str(), &stop) : std::strtod(copy.c_str(), &stop);
  return stop == copy.c_str() + copy.size();
}

}  // namespace vsm
