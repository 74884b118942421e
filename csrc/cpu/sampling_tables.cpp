#include "cpu/sampling_tables.h"

#include <algorithm>
#include <numeric>

namespace vsm {

std::vector<AliasSlot> build_alias_table(std::span<const double> weights) {
  const double scale = weights.size() / std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<AliasSlot> table(weights.size());
  std::vector<double> mass(weights.size());
  std::vector<uint32_t> light, heavy;
  for (uint32_t i = 0; i < weights.size(); ++i) {
    table[i] = {UINT32_MAX, i};
    mass[i] = weights[i] * scale;
    (mass[i] < 1 ? light : heavy).push_back(i);
  }
  while (!light.empty() && !heavy.empty()) {
    const uint32_t taker = light.back(), giver = heavy.back();
    light.pop_back();
    table[taker] = {static_cast<uint32_t>(std::max(mass[taker], 0.0) * 0x1p32), giver};
    mass[giver] -= 1 - mass[taker];
    if (mass[giver] < 1) {
      heavy.pop_back();
      light.push_back(giver);
    }
  }
  return table;
}

TreePaths build_huffman_paths(std::span<const int64_t> counts) {
  const int64_t n_words = static_cast<int64_t>(counts.size());
  // Merged nodes come out in order of weight, so two queues do the work of a heap.
  std::vector<double> node_weight(std::max<int64_t>(n_words - 1, 0));
  std::vector<uint32_t> word_step(n_words), node_step(node_weight.size());
  int64_t next_word = n_words - 1, next_node = n_words - 2;
  for (int64_t node = n_words - 2; node >= 0; --node) {
    for (uint32_t turn = 0; turn < 2; ++turn) {
      const uint32_t step = static_cast<uint32_t>(2 * node + turn);
      if (next_word >= 0 && (next_node == node || counts[next_word] <= node_weight[next_node])) {
        node_weight[node] += counts[next_word];
        word_step[next_word--] = step;
      } else {
        node_weight[node] += node_weight[next_node];
        node_step[next_node--] = step;
      }
    }
  }
  TreePaths paths{{0}, {}};
  for (int64_t word = 0; word < n_words; ++word) {
    if (n_words > 1) {
      paths.steps.push_back(word_step[word]);
      while (paths.steps.back() >> 1) paths.steps.push_back(node_step[paths.steps.back() >> 1]);
      std::reverse(paths.steps.begin() + paths.offsets.back(), paths.steps.end());
    }
    paths.offsets.push_back(static_cast<int64_t>(paths.steps.size()));
  }
  return paths;
}

}  // namespace vsm
