#pragma once

#include <charconv>
#include <clocale>
#include <cstdlib>
#include <string>
#include <string_view>

#ifdef __APPLE__
#include <xlocale.h>
#endif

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
  const char* const text = copy.c_str();
  char* stop;
#ifdef __APPLE__  // Every number comes here, and the program's locale may have a decimal comma.
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  value = sizeof value == 4 ? strtof_l(text, &stop, kPlain) : strtod_l(text, &stop, kPlain);
#else
  value = sizeof value == 4 ? std::strtof(text, &stop) : std::strtod(text, &stop);
#endif
  return stop == text + copy.size();
}

}  // namespace vsm
