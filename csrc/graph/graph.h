// A graph in compressed sparse rows.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cpu/huge_pages.h"
#include "graph/workers.h"

namespace vsm::graph {

template <typename T>
using LargeArray = std::vector<T, HugePageAllocator<T>>;

// Edge i goes from ends[2 * i] to ends[2 * i + 1].
struct EdgeList {
  std::span<const int32_t> ends;
  const double* weights;  // Finite and above 0, or null.
  int32_t n_nodes;
  bool is_directed;
};

// The edges that leave node v are numbered from offsets[v] up to offsets[v + 1], and are sorted by
// neighbour. An undirected edge is there once in each direction.
struct Graph {
  // A repeated edge is kept once, with the sum of its weights.
  Graph(const EdgeList& edges, const Workers& workers);

  int64_t n_nodes() const { return std::ssize(offsets) - 1; }
  bool is_weighted() const { return !shares.empty(); }
  uint32_t degree(uint32_t node) const {
    return static_cast<uint32_t>(offsets[node + 1] - offsets[node]);
  }
  std::span<const uint32_t> neighbours_of(uint32_t node) const {
    return {neighbours.data() + offsets[node], degree(node)};
  }

  // The number of the edge, or -1.
  int64_t find_edge(uint32_t from, uint32_t to) const;

  LargeArray<int64_t> offsets;
  LargeArray<uint32_t> neighbours;
  LargeArray<double> shares;  // Each edge's weight over the total of its node, or empty.
  bool is_directed;

 private:
  void place(const EdgeList& edges, const Workers& workers);
  uint32_t sort_and_merge(uint32_t node);
};

}  // namespace vsm::graph
