// The hashes by which KenLM's binary files know words and n-grams.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace vsm::ngram {

// Appleby's MurmurHash64A, with a seed of 0. `rest` is what follows the last whole 8 bytes.
inline uint64_t murmur_hash(const char* bytes, size_t size, uint64_t rest) {
  constexpr uint64_t kMultiplier = 0xC6A4A7935BD1E995ull;
  const auto shifted_in = [](uint64_t bits) { return bits ^ bits >> 47; };
  uint64_t hash = size * kMultiplier;
  for (size_t at = 0; at + 8 <= size; at += 8) {
    uint64_t chunk;
    std::memcpy(&chunk, bytes + at, 8);
    hash = (hash ^ shifted_in(chunk * kMultiplier) * kMultiplier) * kMultiplier;
  }
  hash = (hash ^ rest) * (size % 8 ? kMultiplier : 1);
  return shifted_in(shifted_in(hash) * kMultiplier);
}

inline uint64_t kenlm_word_hash(std::string_view word) {
  char rest[8] = {};
  word.copy(rest, 8, word.size() / 8 * 8);
  return murmur_hash(word.data(), word.size(), std::bit_cast<uint64_t>(rest));
}

// The same but quicker, for a word that 8 readable bytes follow.
inline uint64_t kenlm_hash_of_padded(const char* word, size_t size) {
  uint64_t rest;
  std::memcpy(&rest, word + size / 8 * 8, 8);
  return murmur_hash(word, size, rest & ((uint64_t{1} << size % 8 * 8) - 1));
}

// The hash of w_1 ... w_n, from that of w_2 ... w_n and the id of w_1. A unigram's is its id.
inline uint64_t kenlm_ngram_hash(uint64_t suffix_hash, uint32_t first_word) {
  return suffix_hash * 0x7C9BA2733B63F585ull ^ (uint64_t{first_word} + 1) * 0xF8574E1221634907ull;
}

}  // namespace vsm::ngram
