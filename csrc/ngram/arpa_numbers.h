// Reading and printing log probabilities. Most have one digit before the point and up to eight
// after it, and those eight are handled together in one 64-bit word.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "text/numbers.h"

namespace vsm::ngram {

constexpr size_t kMostNumberBytes = 16;
constexpr uint64_t kEachByte = 0x0101010101010101;

// kMostNumberBytes must be readable from the start of `field`.
inline bool parse_arpa_number(std::string_view field, float& number) {
  if (field.size() > 3 && field.size() <= 11 && field[0] == '-' && field[2] == '.') {
    const unsigned units = field[1] - '0';
    uint64_t digits;
    std::memcpy(&digits, field.data() + 3, 8);
    digits = (digits ^ kEachByte * '0') & ~uint64_t{0} >> 8 * (11 - field.size());
    if (units < 10 && !((digits | (digits + kEachByte * 6)) & kEachByte * 0xF0)) {
      digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
      digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
      digits = (digits * 10000 + (digits >> 32)) & 0xFFFFFFFF;
      number = static_cast<int32_t>(units * 100'000'000 + digits) / -1e8;
      return true;
    }
  }
  double wide = 0;
  if (field != "0" && (!parse_whole(field, wide) || std::isnan(wide))) return false;
  number = wide < -1e30 ? -99 : std::min(wide, 1e30);  // -99 is ARPA's zero.
  return true;
}

// Writes digits that read back as the same float, and returns their end. It needs kMostNumberBytes.
inline char* put_arpa_number(char* text, float number) {
  const auto in_general = [&] { return std::to_chars(text, text + kMostNumberBytes, number).ptr; };
  if (!(number < -1e-3f && number > -10)) return in_general();
  const double scaled = number * -1e8;
  const float toward_zero = std::bit_cast<float>(std::bit_cast<uint32_t>(number) - 1);
  const double tolerance = (toward_zero - number) * 0.5e8;
  const auto rounded_to = [&](int32_t unit) {
    return static_cast<int32_t>(scaled * (1.0 / unit) + 0.5) * unit;
  };
  int32_t shortest = rounded_to(1);
  if (!(std::abs(shortest - scaled) < tolerance)) return in_general();
  for (const int32_t unit : {10, 100}) {
    const int32_t shorter = rounded_to(unit);
    const int32_t is_exact = std::abs(shorter - scaled) < tolerance;
    shortest += is_exact * (shorter - shortest);
  }
  const uint32_t decimals = shortest % 100'000'000;
  uint64_t digits = decimals / 10000 | uint64_t{decimals % 10000} << 32;
  const uint64_t hundreds = digits * 10486 >> 20 & 0x0000007F0000007F;
  digits = hundreds | (digits - 100 * hundreds) << 16;
  const uint64_t tens = digits * 103 >> 10 & 0x000F000F000F000F;
  digits = tens | (digits - 10 * tens) << 8;
  const int n_decimals = 8 - std::countl_zero(digits) / 8;
  digits |= kEachByte * '0';
  text[0] = '-';
  text[1] = '0' + shortest / 100'000'000;
  text[2] = '.';
  std::memcpy(text + 3, &digits, 8);
  return text + 2 + (n_decimals > 0) + n_decimals;
}

}  // namespace vsm::ngram
