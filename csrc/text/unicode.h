// What the tokeniser knows of characters. It is fixed at Unicode 13, so that a saved model splits
// text in the same way under every version of Python.
#pragma once

#include <cstdint>

namespace vsm {

enum class CharacterClass : uint8_t {
  kLetter,     // Also connectors such as `_`, numbers such as `½`, and most unassigned codes.
  kDigit,      // Of any script.
  kMark,       // A combining mark.
  kInvisible,  // A joiner, a variation selector, a soft hyphen or the like.
  kUnspaced,   // A letter of a script that puts no spaces between words.
  kPunctuation,
  kSymbol,  // Emoji too.
  kSpace,   // Also controls, zero-width spaces and marks of direction.
};

inline constexpr char32_t kLastCode = 0x10FFFF;

// The class of each code point up to kLastCode. The first call builds the table.
const CharacterClass* character_classes();

bool is_unassigned(char32_t code);

}  // namespace vsm
