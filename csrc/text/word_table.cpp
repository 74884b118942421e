#include "text/word_table.h"

#include <bit>
#include <stdexcept>

namespace vsm {

uint32_t WordTable::add(const HashedWord& word) {
  Slot& slot = slots_[probe(word)];
  if (slot.id != kAbsent) return slot.id;
  const uint32_t id = size();
  if (id == INT32_MAX - 1) throw std::length_error("more than 2^31 distinct words");
  bytes_.insert(starts_.back(), word.bytes, word.size);
  starts_.push_back(starts_.back() + word.size);
  slot = {word.head, word.tail, id};
  if (size_t{size()} * 2 > slots_.size()) rehash(2 * slots_.size());
  return id;
}

void WordTable::reserve(size_t n_words) {
  starts_.reserve(n_words + 1);
  if (2 * n_words > slots_.size()) rehash(std::bit_ceil(2 * n_words));
}

// Words go back in order of arrival, which gives the frequent ones the shortest probes.
void WordTable::rehash(size_t n_slots) {
  mask_ = n_slots - 1;
  slots_ = Slots();
  slots_.resize(mask_ + 1);
  for (uint32_t id = 0; id < size(); ++id) {
    const HashedWord hashed = hash_word(word(id).data(), static_cast<uint32_t>(word(id).size()));
    slots_[probe(hashed)] = {hashed.head, hashed.tail, id};
  }
}

}  // namespace vsm
