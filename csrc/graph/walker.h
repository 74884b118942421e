// Random walks: DeepWalk's (Perozzi et al. 2014) and node2vec's (Grover and Leskovec 2016).
//
// A biased step is drawn by rejection, as in KnightKing (Yang et al. 2019), so nothing is stored
// for pairs of edges. A trial draws an edge by its weight, and a height. It is accepted if the
// height is under the edge's bias. The biases are scaled so that the larger of the near and the far
// one is 1. The bias of going back may be far more, so heights above 1 stand for its excess alone.
// After too many failures the step is drawn by `ExactStep`, from the same distribution.
#pragma once

#include <cstdint>
#include <span>

#include "common/random.h"
#include "graph/exact_step.h"
#include "graph/graph.h"
#include "graph/neighbour_sets.h"

namespace vsm::graph {

// Walk i starts at starts[i], and its draws depend only on `key` and first_number + i.
struct WalkJob {
  std::span<const int32_t> starts;
  int64_t first_number;
  uint64_t key;
  int64_t length;    // The most nodes in a walk. It ends sooner at a node with no way out.
  int32_t* nodes;    // Gets the walks end to end. It has room for `length` nodes from each start.
  int64_t* lengths;  // Gets the length of each.
};

class Walker {
 public:
  Walker(const EdgeList& edges, double p, double q, const Workers& workers);
  Walker(const Walker&) = delete;

  int64_t n_nodes() const { return graph_.n_nodes(); }

  // Any number of threads may call this at once.
  void walk(const WalkJob& job) const;

 private:
  template <bool kWeighted, bool kBiased>
  class Batch;

  // The chance of an edge in an unbiased step, and that of its reverse, or 0 if there is none.
  struct EdgeShares {
    float forward;
    float reverse;
  };

  bool is_biased() const { return biases_ != Biases{1, 1, 1}; }
  void build_alias_tables(const Workers& workers);
  void find_edge_shares(const Workers& workers);
  void accumulate_shares(const Workers& workers);

  Graph graph_;
  Biases biases_;
  NeighbourSets neighbour_sets_;          // Filled if q is not 1.
  LargeArray<AliasSlot> alias_slots_;     // With weights: each row's alias table.
  LargeArray<double> cumulative_shares_;  // With weights and a bias: for `ExactStep`.
  LargeArray<EdgeShares> edge_shares_;  // If going back has an excess, and degrees do not give it.
};

}  // namespace vsm::graph
