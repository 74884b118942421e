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

// Appends the bucket of each n-gram of a word in UTF-8. A lone < or > is not one.
void add_subword_buckets(std::span<const uint8_t> word, const SubwordRules& rules,
                         std::vector<uint32_t>& buckets);

}  // namespace vsm
