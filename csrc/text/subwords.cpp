#include "text/subwords.h"

namespace vsm {
namespace {

bool starts_character(uint8_t byte) { return byte >> 6 != 2; }

}  // namespace

void add_subword_buckets(std::span<const uint8_t> word, const SubwordRules& rules,
                         std::vector<uint32_t>& buckets) {
  const size_t size = word.size() + 2;
  const auto byte_at = [&](size_t at) -> uint8_t {
    return at == 0 ? '<' : at > word.size() ? '>' : word[at - 1];
  };
  for (size_t first = 0; first < size; ++first) {
    if (!starts_character(byte_at(first))) continue;
    uint32_t hash = kFnvStart;
    int length = 0;
    for (size_t at = first; at < size && length < rules.longest; ++at) {
      hash = fnv_step(hash, byte_at(at));
      if (at + 1 < size && !starts_character(byte_at(at + 1))) continue;
      const bool is_bracket = ++length == 1 && (first == 0 || at + 1 == size);
      if (length >= rules.shortest && !is_bracket) buckets.push_back(hash % rules.n_buckets);
    }
  }
}

}  // namespace vsm
