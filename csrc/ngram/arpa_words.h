// The words of an ARPA file, laid out so that reading or printing one touches one cache line.
#pragma once

#include <algorithm>
#include <vector>

#include "cpu/huge_pages.h"
#include "text/word_table.h"

namespace vsm::ngram {

// The last three words are </s>, <unk> and <s>. Words that are too long for the arrays here are
// left to the table, which must outlive this.
class ArpaWords {
 public:
  static constexpr size_t kPadding = 16;  // What may be read or written past the start of a word.

  // Up to 11 bytes, padded with zeros, and then their number.
  struct Key {
    uint64_t head;
    uint32_t tail;
  };

  explicit ArpaWords(const WordTable& table);

  uint32_t size() const { return table_.size(); }
  uint32_t end() const { return size() - 3; }
  uint32_t start() const { return size() - 1; }

  // A look-up that has been started, and whose slot is on its way from memory.
  struct Lookup {
    HashedWord word;  // Only a long word has its hash here.
    Key key;
    size_t home;
  };

  Lookup start_lookup(std::string_view word) const {
    if (word.size() > kMostKeyBytes) {
      const HashedWord hashed = hash_word(word.data(), word.size());
      table_.prefetch(hashed);
      return {hashed, {}, 0};
    }
    const Key key = key_of(word);
    const size_t home = home_of(key);
    __builtin_prefetch(&slots_[home]);
    return {{}, key, home};
  }

  // The word's id, or WordTable::kAbsent.
  uint32_t finish(const Lookup& lookup) const {
    if (lookup.word.size) return table_.find(lookup.word);
    return slots_[probe(lookup.key, lookup.home)].id_plus_1 - 1;
  }

  size_t longest_size() const { return longest_size_; }
  void prefetch_spelling(uint32_t id) const { __builtin_prefetch(&spellings_[id]); }

  // Returns the word's end.
  char* put(char* text, uint32_t id) const {
    const Spelling& spelling = spellings_[id];
    if (spelling.size > sizeof spelling.bytes) return std::ranges::copy(table_.word(id), text).out;
    std::memcpy(text, &spelling, sizeof spelling);
    return text + spelling.size;
  }

 private:
  static constexpr size_t kMostKeyBytes = 11;

  struct Slot {
    uint64_t head;
    uint32_t tail;
    uint32_t id_plus_1;  // 0 if it is empty.
  };

  struct Spelling {
    char bytes[15];
    uint8_t size;  // 16 for any longer word.
  };

  static Key key_of(std::string_view word) {
    const size_t size = word.size();
    uint64_t head;
    uint32_t tail;
    std::memcpy(&head, word.data(), 8);
    std::memcpy(&tail, word.data() + 8, 4);
    const unsigned __int128 mask = (static_cast<unsigned __int128>(1) << 8 * size) - 1;
    tail &= static_cast<uint32_t>(mask >> 64);
    return {head & static_cast<uint64_t>(mask), tail | static_cast<uint32_t>(size) << 24};
  }

  size_t home_of(Key key) const {
    return (key.head ^ key.head >> 29 ^ uint64_t{key.tail} << 20) * 0x9E3779B97F4A7C15ull >> shift_;
  }

  // The key's slot, or the empty one where it belongs.
  size_t probe(Key key, size_t at) const {
    while (((slots_[at].head ^ key.head) | (slots_[at].tail ^ key.tail)) && slots_[at].id_plus_1) {
      at = (at + 1) & (~size_t{0} >> shift_);
    }
    return at;
  }

  const WordTable& table_;
  int shift_;
  size_t longest_size_ = 0;
  std::vector<Slot, HugePageAllocator<Slot>> slots_;
  std::vector<Spelling, HugePageAllocator<Spelling>> spellings_;
};

}  // namespace vsm::ngram
