// A hash table that numbers words in order of arrival.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "cpu/huge_pages.h"

namespace vsm {

// A word, with what the table needs to find it.
struct HashedWord {
  const char* bytes;
  uint32_t size;
  uint32_t hash;
  uint64_t head;  // The first 8 bytes, padded with zeros.
  uint32_t tail;  // The next 3, and then the size or, if that is larger, 255.
};

// `bytes` must be followed by kWordPadding readable bytes.
constexpr size_t kWordPadding = 8;

inline HashedWord hash_word(const char* bytes, uint32_t size) {
  const auto chunk = [&](uint32_t at) {
    uint64_t value;
    std::memcpy(&value, bytes + at, 8);
    const uint32_t unused = 8 - std::min<uint32_t>(size - at, 8);
    return value & (~uint64_t{0} >> 4 * unused >> 4 * unused);
  };
  const auto mix = [](uint64_t value) {
    const auto product = static_cast<unsigned __int128>(value) * 0x9E3779B97F4A7C15ull;
    return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
  };
  // Up to 16 bytes there is no branch, which would often be mispredicted.
  const uint64_t head = chunk(0);
  const uint64_t second = chunk(std::min<uint32_t>(size, 8));
  uint64_t hash = mix(mix(head ^ 0xD6E8FEB86659FD93ull) ^ second);
  for (uint32_t at = 16; at < size; at += 8) hash = mix(hash ^ chunk(at));
  const uint32_t tail = (second & 0xFFFFFF) | std::min<uint32_t>(size, 255) << 24;
  return {bytes, size, static_cast<uint32_t>(hash >> 32), head, tail};
}

// Any number of threads may look words up while none adds one.
class WordTable {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  uint32_t size() const { return static_cast<uint32_t>(starts_.size() - 1); }

  std::string_view word(uint32_t id) const {
    return {bytes_.data() + starts_[id], static_cast<size_t>(starts_[id + 1] - starts_[id])};
  }

  void prefetch(const HashedWord& word) const { __builtin_prefetch(&slots_[word.hash & mask_]); }
  uint32_t find(const HashedWord& word) const { return slots_[probe(word)].id; }

  void reserve(size_t n_words);

  // Returns the word's id, a new one if need be.
  uint32_t add(const HashedWord& word);

 private:
  // Nearly all words fit in `head` and `tail`, so finding them reads one cache line.
  static constexpr uint32_t kBytesInSlot = 11;
  struct Slot {
    uint64_t head = 0;
    uint32_t tail = 0;
    uint32_t id = kAbsent;
  };

  // The word's slot, or the empty one where it belongs.
  size_t probe(const HashedWord& word) const {
    for (size_t at = word.hash & mask_;; at = (at + 1) & mask_) {
      const Slot& slot = slots_[at];
      if (slot.head == word.head && slot.tail == word.tail) {
        if (word.size <= kBytesInSlot) return at;
        if (this->word(slot.id) == std::string_view(word.bytes, word.size)) return at;
      }
      if (slot.id == kAbsent) return at;
    }
  }

  void rehash(size_t n_slots);

  using Slots = std::vector<Slot, HugePageAllocator<Slot>>;
  Slots slots_ = Slots(1024);
  size_t mask_ = 1023;
  std::string bytes_ = std::string(kWordPadding, '\0');
  std::vector<int64_t> starts_ = {0};
};

}  // namespace vsm
