#include "graph/graph.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace vsm::graph {

Graph::Graph(const EdgeList& edges, const Workers& workers) : is_directed(edges.is_directed) {
  place(edges, workers);
  std::vector<uint32_t> degrees(n_nodes());
  workers.in_parallel(n_nodes(), [&](int64_t node) { degrees[node] = sort_and_merge(node); });

  // Closes the gaps that repeated edges have left.
  int64_t n_kept = 0;
  workers.in_order(n_nodes(), [&](int64_t node) {
    const int64_t first = std::exchange(offsets[node], n_kept);
    if (first != n_kept) {
      std::copy_n(neighbours.begin() + first, degrees[node], neighbours.begin() + n_kept);
      if (is_weighted())
        std::copy_n(shares.begin() + first, degrees[node], shares.begin() + n_kept);
    }
    n_kept += degrees[node];
  });
  offsets.back() = n_kept;
  neighbours.resize(n_kept);
  if (is_weighted()) shares.resize(n_kept);
}

int64_t Graph::find_edge(uint32_t from, uint32_t to) const {
  const std::span<const uint32_t> row = neighbours_of(from);
  const auto found = std::lower_bound(row.begin(), row.end(), to);
  return found != row.end() && *found == to ? offsets[from] + (found - row.begin()) : -1;
}

// A counting sort of the edges by the node that they leave.
void Graph::place(const EdgeList& edges, const Workers& workers) {
  const auto for_each_direction = [&](const auto& visit) {
    workers.in_order(std::ssize(edges.ends) / 2, [&](int64_t edge) {
      const int32_t from = edges.ends[2 * edge];
      const int32_t to = edges.ends[2 * edge + 1];
      if (std::min(from, to) < 0 || std::max(from, to) >= edges.n_nodes) {
        throw std::invalid_argument("a node is out of range");
      }
      visit(from, to, edge);
      if (!is_directed && from != to) visit(to, from, edge);
    });
  };
  // Each offset starts at the end of its row, and moves back as the row fills.
  offsets.resize(int64_t{edges.n_nodes} + 1);
  for_each_direction([&](int32_t from, int32_t, int64_t) { ++offsets[from]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  neighbours.resize(offsets.back());
  if (edges.weights) shares.resize(offsets.back());
  for_each_direction([&](int32_t from, int32_t to, int64_t edge) {
    const int64_t at = --offsets[from];
    neighbours[at] = to;
    if (edges.weights) shares[at] = edges.weights[edge];
  });
}

// Returns how many distinct neighbours there are, which it leaves at the start of the row.
uint32_t Graph::sort_and_merge(uint32_t node) {
  uint32_t* const row = neighbours.data() + offsets[node];
  const int64_t size = offsets[node + 1] - offsets[node];
  if (!is_weighted() || size == 0) {
    std::sort(row, row + size);
    return static_cast<uint32_t>(std::unique(row, row + size) - row);
  }
  double* const weights = shares.data() + offsets[node];
  const double heaviest = *std::max_element(weights, weights + size);  // So no sum overflows.
  std::vector<std::pair<uint32_t, double>> sorted(size);
  for (int64_t i = 0; i < size; ++i) sorted[i] = {row[i], weights[i] / heaviest};
  std::sort(sorted.begin(), sorted.end());
  uint32_t degree = 0;
  double total = 0;
  for (const auto& [neighbour, weight] : sorted) {
    if (degree == 0 || row[degree - 1] != neighbour) {
      row[degree] = neighbour;
      weights[degree++] = 0;
    }
    weights[degree - 1] += weight;
    total += weight;
  }
  for (uint32_t i = 0; i < degree; ++i) weights[i] /= total;
  return degree;
}

}  // namespace vsm::graph
