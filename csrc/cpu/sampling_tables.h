// Tables built once from word counts, on the host.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/random.h"

namespace vsm {

// Walker's alias table for probabilities in proportion to `weights`, which have a positive sum.
std::vector<AliasSlot> build_alias_table(std::span<const double> weights);

// Word w is reached by steps[offsets[w]] ... steps[offsets[w + 1] - 1], each 2 * node + turn.
struct TreePaths {
  std::vector<int64_t> offsets;
  std::vector<uint32_t> steps;
};

// The Huffman tree of `counts`, which must not increase. Nodes are numbered from the root, most
// frequent first.
TreePaths build_huffman_paths(std::span<const int64_t> counts);

}  // namespace vsm
