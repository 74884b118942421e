// The tokeniser: where the tokens and lines of UTF-8 text are.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "text/word_scanner.h"

namespace vsm {

// No token holds ASCII white space or depends on what lies beyond it, so text may be cut there.
class Splitter {
 public:
  // Splits at ASCII white space. Each code point in `marks` is a token of its own.
  explicit Splitter(std::span<const uint32_t> marks);

  // Splits by the rules of WordScanner.
  static Splitter for_words();

  // Calls on_token(bytes, size) and on_line_end() in the order of the text. The bytes are in
  // `buffer`, where padding follows them.
  template <typename OnToken, typename OnLineEnd>
  void split(std::string_view text, std::string& buffer, OnToken on_token,
             OnLineEnd on_line_end) const {
    prepare(text, buffer);
    if (classes_) {
      split_words(buffer, on_token, on_line_end);
    } else {
      split_at_spaces(buffer, on_token, on_line_end);
    }
  }

 private:
  static constexpr size_t kBlock = 64;
  typedef uint8_t Bytes __attribute__((vector_size(16)));

  template <typename OnToken, typename OnLineEnd>
  static void split_at_spaces(const std::string& buffer, OnToken on_token, OnLineEnd on_line_end) {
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

  // Most stretches between spaces are one plain word. Only the others go to the scanner.
  template <typename OnToken, typename OnLineEnd>
  void split_words(const std::string& buffer, OnToken on_token, OnLineEnd on_line_end) const {
    size_t start = 0;
    bool needs_scanner = false;
    for (size_t base = 0; base + kBlock < buffer.size(); base += kBlock) {
      uint64_t spaces = find_spaces(&buffer[base]);
      uint64_t others = ~(spaces | find_ascii_alphanumerics(&buffer[base]));
      for (; spaces; spaces &= spaces - 1) {
        const size_t at = base + std::countr_zero(spaces);
        const uint64_t up_to_space = spaces ^ (spaces - 1);
        if (needs_scanner || (others & up_to_space)) {
          WordScanner scanner(classes_, &buffer[start], &buffer[at]);
          do {
            const std::string_view token = scanner.next();
            if (!token.empty()) on_token(token.data(), token.size());
          } while (!scanner.is_done());
          others &= ~up_to_space;
          needs_scanner = false;
        } else if (at > start) {
          on_token(&buffer[start], at - start);
        }
        if (buffer[at] == '\n') on_line_end();
        start = at + 1;
      }
      if (others) needs_scanner = true;
    }
  }

  // Bit i is set if block[i] passes `test`, which takes 16 bytes at once. Walking these bits spares
  // a mispredicted branch at the end of every token.
  template <typename Test>
  static uint64_t find_bytes(const char* block, Test test) {
    static_assert(std::endian::native == std::endian::little);
    uint64_t bits = 0;
    for (size_t at = 0; at < kBlock; at += 16) {
      Bytes bytes;
      std::memcpy(&bytes, block + at, 16);
#ifdef __SSE2__
      bits |= static_cast<uint64_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(test(bytes)))) << at;
#else
      const auto passed = test(bytes) & 1;
      uint64_t halves[2];
      std::memcpy(halves, &passed, 16);
      constexpr uint64_t kGather = 0x0102040810204080ull;  // Each byte's low bit to the top byte.
      bits |= (halves[0] * kGather >> 56 | halves[1] * kGather >> 56 << 8) << at;
#endif
    }
    return bits;
  }

  static uint64_t find_spaces(const char* block) {
    return find_bytes(block,
                      [](Bytes bytes) { return (bytes == ' ') | (bytes - '\t' <= '\r' - '\t'); });
  }

  static uint64_t find_ascii_alphanumerics(const char* block) {
    return find_bytes(block, [](Bytes bytes) {
      return ((bytes | 0x20) - 'a' <= 'z' - 'a') | (bytes - '0' <= '9' - '0');
    });
  }

  // Copies `text` with spaces around its marks, then pads it with spaces to whole blocks.
  void prepare(std::string_view text, std::string& buffer) const;

  std::vector<uint8_t> is_mark_;
  const CharacterClass* classes_ = nullptr;  // Set if it splits by the rules of WordScanner.
};

}  // namespace vsm
