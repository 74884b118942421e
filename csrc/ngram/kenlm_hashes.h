// The hashes by which KenLM's binary files know words and n-grams.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace vsm::ngram {

// Appleby's MurmurHash64A, with a seed of 0.
inline uint64_t kenlm_word_hash(std::string_view word) {
  constexpr uint64_t kMultiplier = 0xC6A4A7935BD1E995ull;
  const auto shifted_in = [](uint64_t bits) { return bits ^ bits >> 47; };
  uint64_t hash = word.size() * kMultiplier;
  for (; word.size() >= 8; word.remove_prefix(8)) {
    uint64_t chunk;
    std::memcpy(&chunk, word.data(), 8);
    hash = (hash ^ shifted_in(chunk * kMultiplier) * kMultiplier) * kMultiplier;
  }
  if (!word.empty()) {
    uint64_t rest = 0;
    std::memcpy(&rest, word.data(), word.size());
    hash = (hash ^ rest) * kMultiplier;
  }
  return shifted_in(shifted_in(hash) * kMultiplier);
}

// The hash of w_1 ... w_n, from that of w_2 ... w_n and the id of w_1. A unigram's is its id.
inline uint64_t kenlm_ngram_hash(uint64_t suffix_hash, uint32_t first_word) {
  return suffix_hash * 0x7C9BA2733B63F585ull ^ (uint64_t{first_word} + 1) * 0xF8574E1221634907ull;
}

}  // namespace vsm::ngram
