// What Python's str.translate does, many times faster and without the interpreter.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace vsm {

class CharacterMap {
 public:
  // Each of these code points becomes its text, which may be empty. All others stay.
  explicit CharacterMap(const std::map<uint32_t, std::string>& replacements);

  // `text` must be valid UTF-8.
  std::string translate(std::string_view text) const;

 private:
  static constexpr int32_t kUnchanged = -1;
  static constexpr char kNotOneByte = '\xFF';

  char bytes_[256];               // What an ASCII character becomes, if that is another.
  std::vector<int32_t> indices_;  // Into `texts_`, by code point.
  std::vector<std::string> texts_;
};

}  // namespace vsm
