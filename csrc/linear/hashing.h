// The buckets of a text's word n-grams, hashed as fastText does so that its models can be read.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "text/subwords.h"

namespace vsm::linear {

// The token that ends every text. It has no character n-grams.
constexpr std::string_view kEndOfText = "</s>";

// A token that starts so is a label, and no part of the text.
constexpr std::string_view kLabelPrefix = "__label__";

struct NgramRules {
  int word_ngrams;        // The longest, in words.
  SubwordRules subwords;  // Both kinds of n-gram share its buckets.

  bool has_subwords() const { return subwords.n_buckets > 0 && subwords.longest > 0; }
  bool has_word_ngrams() const { return subwords.n_buckets > 0 && word_ngrams > 1; }
};

inline std::span<const uint8_t> bytes_in(std::string_view word) {
  return {reinterpret_cast<const uint8_t*>(word.data()), word.size()};
}

// The result has a sign, as in fastText.
inline int32_t hash_token(std::string_view token) {
  uint32_t hash = kFnvStart;
  for (const char byte : token) hash = fnv_step(hash, byte);
  return static_cast<int32_t>(hash);
}

// Calls on_bucket(bucket) for each n-gram of two or more of the tokens that have these hashes.
template <typename OnBucket>
void each_word_ngram(std::span<const int32_t> hashes, const NgramRules& rules, OnBucket on_bucket) {
  if (!rules.has_word_ngrams()) return;
  // Barrett's reduction, since dividing 64 bits takes longer than the rest of an n-gram's work.
  const uint64_t n_buckets = rules.subwords.n_buckets;
  const uint64_t reciprocal = UINT64_MAX / n_buckets;
  const size_t longest = rules.word_ngrams;
  for (size_t first = 0; first < hashes.size(); ++first) {
    uint64_t hash = int64_t{hashes[first]};
    for (size_t last = first + 1; last < hashes.size() && last < first + longest; ++last) {
      hash = hash * 116049371 + uint64_t(int64_t{hashes[last]});
      const uint64_t quotient = static_cast<unsigned __int128>(hash) * reciprocal >> 64;
      const uint64_t remainder = hash - quotient * n_buckets;
      on_bucket(static_cast<uint32_t>(remainder < n_buckets ? remainder : remainder - n_buckets));
    }
  }
}

}  // namespace vsm::linear
