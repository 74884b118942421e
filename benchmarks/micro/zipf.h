// Stand-in text whose words have the frequencies of real text.
#pragma once

#include <cmath>
#include <vector>

#include "cpu/sampling_tables.h"

namespace vsm {

inline std::vector<double> zipf_weights(size_t n_words, double power = 1) {
  std::vector<double> weights(n_words);
  for (size_t rank = 0; rank < n_words; ++rank) weights[rank] = std::pow(rank + 2.0, -power);
  return weights;
}

inline std::vector<uint32_t> zipf_ids(size_t n_words, size_t n_tokens) {
  const std::vector<AliasSlot> table = build_alias_table(zipf_weights(n_words));
  std::vector<uint32_t> ids(n_tokens);
  for (size_t i = 0; i < n_tokens; ++i)
    ids[i] = draw_alias(table.data(), n_words, random_bits(1, i));
  return ids;
}

}  // namespace vsm
