#include "ngram/hash_level.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace vsm::ngram {
namespace {

constexpr size_t kAhead = 24;

template <typename Cell>
void prefetch(const Slots<Cell>& slots, uint64_t slot) {
  __builtin_prefetch(slots[slot]);
  __builtin_prefetch(slots[std::min(slot + 3, slots.size)]);
}

}  // namespace

void insert(const Slots<uint32_t>& slots, std::span<const uint32_t> contexts, const uint32_t* words,
            const float* probabilities, const float* backoffs, uint32_t* places) {
  for (size_t i = 0; i < contexts.size(); ++i) {
    const size_t coming = std::min(i + kAhead, contexts.size() - 1);
    prefetch(slots, slots.home(contexts[coming], words[coming]));
    uint64_t slot = slots.home(contexts[i], words[i]);
    for (uint64_t tries = 0; slots[slot][1]; slot = slots.after(slot)) {
      if (++tries == slots.size) throw std::invalid_argument("the table is full");
    }
    places[i] = slot;
    uint32_t* const cells = slots[slot];
    cells[0] = contexts[i];
    cells[1] = words[i] + 1;
    cells[2] = std::bit_cast<uint32_t>(probabilities[i]);
    if (backoffs) cells[3] = std::bit_cast<uint32_t>(backoffs[i]);
  }
}

uint64_t HashLevel::expect(uint64_t context, uint32_t word) const {
  prefetch(slots_, slots_.home(context, word));
  return kNoNode;
}

void HashLevel::find(std::span<const Query> queries, Match* matches) const {
  const Slots<const uint32_t> slots = slots_;
  const auto start = [&](size_t i) {
    matches[i].node = slots.home(queries[i].node, queries[i].word);
    prefetch(slots, matches[i].node);
  };
  for (size_t i = 0; i < std::min(kAhead, queries.size()); ++i) start(i);
  for (size_t i = 0; i < queries.size(); ++i) {
    if (i + kAhead < queries.size()) start(i + kAhead);
    const uint32_t context = queries[i].node;
    const uint32_t word = queries[i].word + 1;
    uint64_t slot = matches[i].node;
    matches[i].node = kNoNode;
    for (uint64_t tries = 0; tries < slots.size && slots[slot][1]; ++tries) {
      const uint32_t* const cells = slots[slot];
      if (((cells[0] ^ context) | (cells[1] ^ word)) == 0) {
        const float backoff = slots.width > 3 ? std::bit_cast<float>(cells[3]) : 0;
        matches[i] = {slot, 0, std::bit_cast<float>(cells[2]), backoff};
        break;
      }
      slot = slots.after(slot);
    }
  }
}

}  // namespace vsm::ngram
