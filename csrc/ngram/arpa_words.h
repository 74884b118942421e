// The words of an ARPA file, laid out so that reading or printing one touches one cache line.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>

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

  static Key key_of(std::string_view word) {
    const size_t size = std::min(word.size(), kMostKeyBytes + 1);
    uint64_t head;
    uint32_t tail;
    std::memcpy(&head, word.data(), 8);
    std::memcpy(&tail, word.data() + 8, 4);
    const unsigned __int128 mask = (static_cast<unsigned __int128>(1) << 8 * size) - 1;
    tail &= static_cast<uint32_t>(mask >> 64) & 0xFFFFFF;
    return {head & static_cast<uint64_t>(mask), tail | static_cast<uint32_t>(size) << 24};
  }

  size_t home_of(Key key) const {
    return (key.head ^ key.head >> 29 ^ uint64_t{key.tail} << 20) * 0x9E3779B97F4A7C15ull >> shift_;
  }
  void prefetch_slot(size_t home) const { __builtin_prefetch(&slots_[home]); }

  // The word's id, or WordTable::kAbsent.
  uint32_t find(std::string_view word, Key key, size_t home) const {
    if (word.size() > kMostKeyBytes) return table_.find(hash_word(word.data(), word.size()));
    return slots_[probe(key, home)].id_plus_1 - 1;
  }

  size_t size_of(uint32_t id) const {
    const uint8_t size = spellings_[id].size;
    return size > sizeof Spelling::bytes ? table_.word(id).size() : size;
  }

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

  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  // The key's slot, or the empty one where it belongs.
  size_t probe(Key key, size_t at) const {
    while (((slots_[at].head ^ key.head) | (slots_[at].tail ^ key.tail)) && slots_[at].id_plus_1) {
      at = (at + 1) & (~size_t{0} >> shift_);
    }
    return at;
  }

  const WordTable& table_;
  int shift_;
  std::unique_ptr<Slot[], Free> slots_;
  std::unique_ptr<Spelling[], Free> spellings_;
};

}  // namespace vsm::ngram
