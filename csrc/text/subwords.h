// A word's character n-grams, hashed as fastText does so that its models can be read.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace vsm {

struct SubwordRules {
  int shortest, longest;  // In characters, with the < and > around the word.
  uint32_t n_buckets;
};

constexpr uint32_t kFnvStart = 2166136261;

// A step of FNV-1a, but with the sign of a char: fastText's models were all made so.
constexpr uint32_t fnv_step(uint32_t hash, uint8_t byte) {
  return (hash ^ static_cast<uint32_t>(static_cast<int8_t>(byte))) * 16777619;
}

// Appends the bucket of each n-gram of a word in UTF-8. A lone < or > is not one.
void add_subword_buckets(std::span<const uint8_t> word, const SubwordRules& rules,
                         std::vector<uint32_t>& buckets);

}  // namespace vsm
