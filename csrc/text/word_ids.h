// Text to the ids of a vocabulary that is fixed.
#pragma once

#include <span>

#include "text/splitter.h"
#include "text/word_table.h"

namespace vsm {

// Line i is ids[offsets[i]] ... ids[offsets[i + 1] - 1].
struct LineIds {
  std::vector<int32_t> ids;
  std::vector<int64_t> offsets;
};

class WordIds {
 public:
  // Word i is the bytes of `utf8` up to ends[i]. The words must differ.
  WordIds(std::string_view utf8, std::span<const int64_t> ends);

  const WordTable& table() const { return table_; }

  // Any other word gets the id `unknown`, which must be above those of the words.
  LineIds ids_of(std::string_view lines, const Splitter& splitter, uint32_t unknown) const;

 private:
  WordTable table_;
};

}  // namespace vsm
