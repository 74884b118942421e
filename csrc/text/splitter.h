// The tokeniser: where the tokens and lines of UTF-8 text are.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vsm {

class Splitter {
 public:
  // Each code point in `marks` is a token of its own.
  explicit Splitter(std::span<const uint32_t> marks);

  // Calls on_token(bytes, size) and on_line_end() in the order of the text. The bytes are in
  // `buffer`, where padding follows them.
  template <typename OnToken, typename OnLineEnd>
  void split(std::string_view text, std::string& buffer, OnToken on_token,
             OnLineEnd on_line_end) const {
    prepare(text, buffer);
    size_t start = 0;
    for (size_t base = 0; base + kBlock < buffer.size(); base += kBlock) {
      for (uint64_t spaces = find_spaces(&buffer[base]); spaces; spaces &= spaces - 1) {
        const size_t at = base + std::countr_zero(spaces);
        if (at > start) on_token(&buffer[start], at - start);
        if (buffer[at] == '\n') on_line_end();
        start = at + 1;
      }
    }
  }

 private:
  static constexpr size_t kBlock = 64;

  // Bit i is set if block[i] is white space. Walking these bits spares a mispredicted branch at
  // the end of every token.
  static uint64_t find_spaces(const char* block) {
    static_assert(std::endian::native == std::endian::little);
    typedef uint8_t Bytes __attribute__((vector_size(16)));
    uint64_t bits = 0;
    for (size_t at = 0; at < kBlock; at += 16) {
      Bytes bytes;
      std::memcpy(&bytes, block + at, 16);
      const auto spaces = ((bytes == ' ') | (bytes - '\t' <= '\r' - '\t')) & 1;
      uint64_t halves[2];
      std::memcpy(halves, &spaces, 16);
      constexpr uint64_t kGather = 0x0102040810204080ull;  // Each byte's low bit to the top byte.
      bits |= (halves[0] * kGather >> 56 | halves[1] * kGather >> 56 << 8) << at;
    }
    return bits;
  }

  // Copies `text` with spaces around its marks, then pads it with spaces to whole blocks.
  void prepare(std::string_view text, std::string& buffer) const;

  std::vector<uint8_t> is_mark_;
};

}  // namespace vsm
