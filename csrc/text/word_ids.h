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

  // For words that are known only by their hashes, which `table` then holds. They must differ.
  using Hasher = uint64_t (*)(const char* padded, size_t size);
  WordIds(std::span<const uint64_t> hashes, Hasher hasher);

  const WordTable& table() const { return table_; }

  // The word's id, or WordTable::kAbsent. It must be followed by kWordPadding readable bytes.
  uint32_t find(const char* word, size_t size) const { return table_.find(key_of(word, size)); }

  // Any other word gets the id `unknown`, which must be above those of the words.
  LineIds ids_of(std::string_view lines, const Splitter& splitter, uint32_t unknown) const;

  // Any other word is added to `unseen`, and its id is its number there plus `first_unseen`.
  LineIds ids_of(std::string_view lines, const Splitter& splitter, uint32_t first_unseen,
                 WordTable& unseen) const;

 private:
  // `id_for` takes a word, and its id or WordTable::kAbsent.
  template <typename IdFor>
  LineIds look_up(std::string_view lines, const Splitter& splitter, IdFor id_for) const;

  HashedWord key_of(const char* word, size_t size) const {
    if (!hasher_) return hash_word(word, size);
    const uint64_t padded_hash[2] = {hasher_(word, size), 0};
    HashedWord key = hash_word(reinterpret_cast<const char*>(padded_hash), 8);
    key.bytes = nullptr;  // So short a word is compared by its head alone.
    return key;
  }

  WordTable table_;
  Hasher hasher_ = nullptr;
};

}  // namespace vsm
