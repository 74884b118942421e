#include "text/character_map.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <stdexcept>

#include "text/unicode.h"

namespace vsm {

CharacterMap::CharacterMap(const std::map<uint32_t, std::string>& replacements) {
  std::iota(bytes_, bytes_ + 0x80, 0);
  std::fill(bytes_ + 0x80, bytes_ + 0x100, kNotOneByte);
  for (const auto& [code, text] : replacements) {
    if (code > kLastCode) throw std::invalid_argument("a code point is out of range");
    if (code < 0x80) bytes_[code] = text.size() == 1 ? text[0] : kNotOneByte;
    indices_.resize(code + 1, kUnchanged);
    indices_[code] = static_cast<int32_t>(texts_.size());
    texts_.push_back(text);
  }
}

std::string CharacterMap::translate(std::string_view text) const {
  // There is always room for the rest of the text at its present size.
  std::string result(text.size(), '\0');
  char* out = result.data();
  for (size_t at = 0; at < text.size();) {
    const uint8_t first = text[at];
    if (const char byte = bytes_[first]; byte != kNotOneByte) {
      *out++ = byte;
      ++at;
      continue;
    }
    const int n_ones = std::countl_one(first);
    const std::string_view character = text.substr(at, std::max(n_ones, 1));
    at += character.size();
    uint32_t code = first & (0x7F >> n_ones);
    for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3F);
    const bool stays = code >= indices_.size() || indices_[code] == kUnchanged;
    const std::string_view replacement = stays ? character : texts_[indices_[code]];
    if (replacement.size() > character.size()) {
      const size_t written = out - result.data();
      result.resize(result.size() + replacement.size() - character.size());
      out = result.data() + written;
    }
    out = std::ranges::copy(replacement, out).out;
  }
  result.resize(out - result.data());
  return result;
}

}  // namespace vsm
