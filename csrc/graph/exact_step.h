// A step of node2vec without rejection, for the cases in which rejection would take long.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "graph/graph.h"

namespace vsm::graph {

// How far a step's target is from the node before the current one. It indexes `Biases`.
enum Distance { kFar, kNear, kBack };

// What an edge's weight is multiplied by: in proportion to 1 / q, 1 and 1 / p.
using Biases = std::array<double, 3>;

// Common neighbours cut the current node's row into runs of equal bias. Finding them takes time in
// proportion to the smaller of the two degrees, so a hub costs nothing next to a small node.
// Each thread needs its own object. What it remembers never changes a draw.
class ExactStep {
 public:
  // `cumulative_shares` has the running sums of each row's shares, or is empty without weights.
  ExactStep(const Graph& graph, std::span<const double> cumulative_shares, const Biases& biases)
      : graph_(graph), cumulative_shares_(cumulative_shares), biases_(biases) {}

  // The edge by which to leave `current`, which must have one. `key` fixes the draw.
  int64_t draw(uint32_t previous, uint32_t current, uint64_t key);

 private:
  struct Run {
    uint32_t end;  // An index into the row. The run starts where the one before it ends.
    Distance distance;
    double cumulative_mass;
  };
  using Runs = std::vector<Run>;

  const Runs& runs_for(uint32_t previous, uint32_t current);
  void find_runs(uint32_t previous, uint32_t current);
  double weight_before(uint32_t node, uint32_t index) const;

  const Graph& graph_;
  std::span<const double> cumulative_shares_;
  Biases biases_;
  Runs runs_;
  // A walk can go back and forth between two hubs, so their runs are kept.
  std::unordered_map<uint64_t, Runs> runs_of_hubs_;
  size_t n_runs_kept_ = 0;
};

}  // namespace vsm::graph
