#include "text/unicode.h"

#include <algorithm>
#include <span>
#include <vector>

#include "text/unicode_tables.h"

namespace vsm {
namespace {

template <typename Value>
void fill(std::vector<Value>& table, std::span<const CodeRange> ranges, Value value) {
  for (const auto [first, last] : ranges) {
    std::fill(table.begin() + first, table.begin() + last + 1, value);
  }
}

std::vector<CharacterClass> make_classes() {
  using enum CharacterClass;
  std::vector<CharacterClass> classes(kLastCode + 1, kLetter);
  fill(classes, kDigitRanges, kDigit);
  fill(classes, kMarkRanges, kMark);
  fill(classes, kInvisibleRanges, kInvisible);
  fill(classes, kUnspacedRanges, kUnspaced);
  fill(classes, kPunctuationRanges, kPunctuation);
  fill(classes, kSymbolRanges, kSymbol);
  fill(classes, kSpaceRanges, kSpace);
  return classes;
}

std::vector<bool> make_unassigned() {
  std::vector<bool> unassigned(kLastCode + 1);
  fill(unassigned, kUnassignedRanges, true);
  return unassigned;
}

}  // namespace

const CharacterClass* character_classes() {
  static const std::vector<CharacterClass> classes = make_classes();
  return classes.data();
}

bool is_unassigned(char32_t code) {
  static const std::vector<bool> unassigned = make_unassigned();
  return code > kLastCode || unassigned[code];
}

}  // namespace vsm
