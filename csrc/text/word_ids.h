// Text to the ids of a vocabulary that is fixed.
#pragma once

#include <span>

#include "text/splitter.h"
#include "text/word_table.h"

namespace vsm {

// Each line's tokens and then its end, with how many tokens of the line come before each.
struct LinePositions {
  std::vector<int32_t> tokens, ages;
};

class WordIds {
 public:
  // Word i is the bytes of `utf8` up to ends[i]. The words must differ.
  WordIds(std::string_view utf8, std::span<const int64_t> ends);

  const WordTable& table() const { return table_; }

  // A line's end gets the first id after the words, and any other word the second.
  LinePositions positions_of(std::string_view lines, const Splitter& splitter) const;

 private:
  WordTable table_;
};

}  // namespace vsm
