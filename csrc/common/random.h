// Random numbers with no state: a draw is a function of a key and a counter, so it does not depend
// on which thread or device makes it, or on what was drawn before.
#pragma once

#include <stdint.h>

#include "common/portable.h"

namespace vsm {

// Output number `counter` of the SplitMix64 sequence that starts from `key`.
VSM_PORTABLE uint64_t random_bits(uint64_t key, uint64_t counter) {
  uint64_t bits = key + counter * 0x9E3779B97F4A7C15ull;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ull;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBull;
  return bits ^ (bits >> 31);
}

// Maps 32 random bits to [0, bound).
VSM_PORTABLE uint32_t below(uint32_t bits, uint32_t bound) {
  return static_cast<uint32_t>((static_cast<uint64_t>(bits) * bound) >> 32);
}

// A slot of an alias table gives its own index with probability threshold / 2^32, else `alias`.
struct AliasSlot {
  uint32_t threshold;
  uint32_t alias;
};

// The slot that a draw reads.
VSM_PORTABLE uint32_t alias_index(uint32_t size, uint64_t bits) {
  return below(static_cast<uint32_t>(bits >> 32), size);
}

VSM_PORTABLE uint32_t draw_alias(const AliasSlot* table, uint32_t size, uint64_t bits) {
  const uint32_t index = alias_index(size, bits);
  const AliasSlot slot = table[index];
  const uint32_t use_alias = -static_cast<uint32_t>(static_cast<uint32_t>(bits) >= slot.threshold);
  return index ^ ((index ^ slot.alias) & use_alias);  // A branch here would be a coin toss.
}

}  // namespace vsm
