#include "text/utf8.h"

#include <bit>
#include <cstdint>
#include <cstring>

namespace vsm {
namespace {

constexpr size_t kStride = 32;

bool is_ascii(const char* bytes) {
  uint64_t chunks[kStride / 8];
  std::memcpy(chunks, bytes, kStride);
  return ((chunks[0] | chunks[1] | chunks[2] | chunks[3]) & 0x8080808080808080ull) == 0;
}

// The bytes of the first character, or 0 if it is not valid.
size_t character_size(std::string_view bytes) {
  const size_t size = std::countl_one(static_cast<uint8_t>(bytes[0]));
  if (size == 0) return 1;
  if (size == 1 || size > 4 || size > bytes.size()) return 0;
  uint32_t code = bytes[0] & 0x7F >> size;
  for (size_t i = 1; i < size; ++i) {
    if ((bytes[i] & 0xC0) != 0x80) return 0;
    code = code << 6 | (bytes[i] & 0x3F);
  }
  constexpr uint32_t kLeastCode[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = 0xD800 <= code && code <= 0xDFFF;
  return code < kLeastCode[size] || code > 0x10FFFF || is_surrogate ? 0 : size;
}

}  // namespace

bool is_utf8_text(std::string_view bytes) {
  if (bytes.find('\0') != bytes.npos) return false;
  while (!bytes.empty()) {
    if (bytes.size() >= kStride && is_ascii(bytes.data())) {
      bytes.remove_prefix(kStride);
      continue;
    }
    for (size_t done = 0; done < kStride && !bytes.empty();) {
      const size_t size = character_size(bytes);
      if (size == 0) return false;
      bytes.remove_prefix(size);
      done += size;
    }
  }
  return true;
}

}  // namespace vsm
