#include "graph/walker.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cpu/sampling_tables.h"

namespace vsm::graph {
namespace {

// Enough walks at a time that each one's prefetch has arrived when its turn comes again.
constexpr int kWalksAtOnce = 128;
// A step gets a trial for each edge that `ExactStep` would have to read, within these limits.
constexpr uint32_t kFewestTrials = 8;
constexpr uint32_t kMostTrials = 128;

Biases biases_for(double p, double q) {
  // Within these limits no product overflows, and beyond them no walk would differ.
  const double back = 1 / std::clamp(p, 1e-100, 1e100);
  const double outward = 1 / std::clamp(q, 1e-100, 1e100);
  const double scale = std::max(outward, 1.0);
  return {outward / scale, 1 / scale, back / scale};
}

// Without a branch, which would be a coin toss.
template <typename Integer>
Integer choose(bool condition, Integer if_true, Integer if_false) {
  return if_false ^ ((if_true ^ if_false) & -static_cast<Integer>(condition));
}

}  // namespace

// The walks of one job. A trial is cut into stages at each read of the graph. A stage runs for all
// the walks under way and prefetches for the next one, so that they wait for memory together.
template <bool kWeighted, bool kBiased>
class Walker::Batch {
 public:
  Batch(const Walker& walker, const WalkJob& job)
      : walker_(walker),
        graph_(walker.graph_),
        job_(job),
        biases_(walker.biases_),
        excess_(std::max(biases_[kBack] - 1, 0.0)),
        always_accepted_(std::min(biases_[kFar], biases_[kNear])),
        edge_shares_(walker.edge_shares_.empty() ? nullptr : walker.edge_shares_.data()),
        exact_step_(graph_, walker.cumulative_shares_, biases_) {}

  void run() {
    Walk walks[kWalksAtOnce];
    int n_walks = 0;
    while (n_walks < kWalksAtOnce && start_next(walks[n_walks])) ++n_walks;
    while (n_walks > 0) {
      for (int i = 0; i < n_walks;) {
        if (is_over(walks[i])) [[unlikely]] {
          job_.lengths[walks[i].number] = job_.length - (walks[i].end - walks[i].next);
          if (!start_next(walks[i])) walks[i] = walks[--n_walks];
        } else {
          draw_slot(walks[i++]);
        }
      }
      const std::span<Walk> under_way(walks, n_walks);
      if constexpr (kWeighted) {
        for (Walk& walk : under_way) follow_alias(walk);
      }
      if constexpr (kBiased) {
        for (Walk& walk : under_way) read_candidate(walk);
        for (Walk& walk : under_way) accept_or_reject(walk);
      } else {
        for (Walk& walk : under_way) take(walk, walk.edge);
      }
    }
  }

 private:
  struct Walk {
    int64_t number;  // Within the job.
    int32_t* next;   // Where its next node goes.
    int32_t* end;
    uint64_t key;
    uint64_t n_draws;
    uint32_t previous;
    uint32_t current;
    EdgeShares arrival;  // Of the edge from `previous` to `current`.
    uint32_t n_failures;
    // The trial under way.
    uint32_t degree;  // Of `current`.
    uint32_t candidate;
    int64_t edge;
    int64_t bucket;
    double height;
  };

  static uint64_t draw(Walk& walk) { return random_bits(walk.key, ++walk.n_draws); }

  bool is_over(const Walk& walk) const {
    return walk.next == walk.end || graph_.degree(walk.current) == 0;
  }

  // False if no walk is left to start. The first step has no bias, and is taken here.
  bool start_next(Walk& walk) {
    if (n_started_ == std::ssize(job_.starts)) return false;
    walk = {};
    walk.number = n_started_++;
    walk.next = job_.nodes + walk.number * job_.length;
    walk.end = walk.next + job_.length;
    walk.key = random_bits(job_.key, job_.first_number + walk.number);
    walk.current = job_.starts[walk.number];
    *walk.next++ = walk.current;
    if (kBiased && !is_over(walk)) {
      draw_slot(walk);
      if constexpr (kWeighted) follow_alias(walk);
      take(walk, walk.edge);
    }
    return true;
  }

  void draw_slot(Walk& walk) const {
    const uint64_t bits = draw(walk);
    const uint32_t degree = graph_.degree(walk.current);
    walk.edge = graph_.offsets[walk.current] + alias_index(degree, bits);
    if constexpr (kWeighted) {
      __builtin_prefetch(&walker_.alias_slots_[walk.edge]);
    } else {
      prefetch_edge(walk.edge);
    }
    if constexpr (kBiased) {
      walk.degree = degree;
      const double share_back = edge_shares_ ? walk.arrival.reverse : 1.0 / degree;
      walk.height = static_cast<uint32_t>(bits) * 0x1p-32 * (1 + excess_ * share_back);
    }
  }

  void follow_alias(Walk& walk) const {
    const AliasSlot slot = walker_.alias_slots_[walk.edge];
    const bool keeps_slot = static_cast<uint32_t>(draw(walk)) < slot.threshold;
    walk.edge = choose(keeps_slot, walk.edge, graph_.offsets[walk.current] + slot.alias);
    prefetch_edge(walk.edge);
  }

  void prefetch_edge(int64_t edge) const {
    __builtin_prefetch(&graph_.neighbours[edge]);
    if (kBiased && edge_shares_) __builtin_prefetch(&edge_shares_[edge]);
  }

  void read_candidate(Walk& walk) const {
    const bool is_in_excess = walk.height >= 1;
    walk.candidate = choose(is_in_excess, walk.previous, graph_.neighbours[walk.edge]);
    __builtin_prefetch(&graph_.offsets[walk.candidate]);
    const bool distance_matters = (walk.height >= always_accepted_) & !is_in_excess;
    const int64_t bucket = walker_.neighbour_sets_.bucket_of(walk.previous, walk.candidate);
    walk.bucket = choose(distance_matters, bucket, NeighbourSets::kEmptyBucket);
    walker_.neighbour_sets_.prefetch(walk.bucket);
  }

  void accept_or_reject(Walk& walk) {
    const bool is_back = walk.candidate == walk.previous;
    const bool is_near =
        walker_.neighbour_sets_.contains(walk.bucket, walk.previous, walk.candidate);
    const double bias = biases_[std::max(is_back * kBack, is_near * kNear)];
    const bool is_accepted = (walk.height < bias) | (walk.degree == 1);
    if (edge_shares_) {
      const EdgeShares reversed = {walk.arrival.reverse, walk.arrival.forward};
      const EdgeShares outcomes[] = {walk.arrival, edge_shares_[walk.edge], reversed};
      walk.arrival = outcomes[is_accepted * (1 + is_back)];
    }
    *walk.next = walk.candidate;
    walk.next += is_accepted;
    walk.previous = choose(is_accepted, walk.current, walk.previous);
    walk.current = choose(is_accepted, walk.candidate, walk.current);
    walk.n_failures = choose(is_accepted, 0u, walk.n_failures + 1);
    if (walk.n_failures >= kFewestTrials) [[unlikely]] {
      const uint32_t cost = std::min(graph_.degree(walk.previous), graph_.degree(walk.current));
      if (walk.n_failures >= std::min(cost, kMostTrials)) {
        take(walk, exact_step_.draw(walk.previous, walk.current, draw(walk)));
      }
    }
  }

  void take(Walk& walk, int64_t edge) const {
    if constexpr (kBiased) {
      walk.previous = walk.current;
      walk.n_failures = 0;
      if (edge_shares_) walk.arrival = edge_shares_[edge];
    }
    walk.current = graph_.neighbours[edge];
    *walk.next++ = walk.current;
    __builtin_prefetch(&graph_.offsets[walk.current]);
  }

  const Walker& walker_;
  const Graph& graph_;
  const WalkJob job_;
  const Biases biases_;
  const double excess_;           // How far the bias of going back is above 1.
  const double always_accepted_;  // Below this height, near and far are alike.
  const EdgeShares* const edge_shares_;
  ExactStep exact_step_;
  int64_t n_started_ = 0;
};

Walker::Walker(const EdgeList& edges, double p, double q, const Workers& workers)
    : graph_(edges, workers), biases_(biases_for(p, q)), neighbour_sets_(graph_) {
  if (biases_[kBack] > 1 && (graph_.is_weighted() || graph_.is_directed)) find_edge_shares(workers);
  if (graph_.is_weighted()) {
    build_alias_tables(workers);
    if (is_biased()) accumulate_shares(workers);
    graph_.shares = LargeArray<double>();
  }
  if (biases_[kFar] != biases_[kNear]) neighbour_sets_.fill(workers);
}

void Walker::walk(const WalkJob& job) const {
  if (alias_slots_.empty()) {
    is_biased() ? Batch<false, true>(*this, job).run() : Batch<false, false>(*this, job).run();
  } else {
    is_biased() ? Batch<true, true>(*this, job).run() : Batch<true, false>(*this, job).run();
  }
  // Closes the gaps that short walks have left.
  int32_t* end = job.nodes;
  for (size_t i = 0; i < job.starts.size(); ++i) {
    const int32_t* const first = job.nodes + i * job.length;
    if (first != end) std::copy_n(first, job.lengths[i], end);
    end += job.lengths[i];
  }
}

void Walker::build_alias_tables(const Workers& workers) {
  alias_slots_.resize(graph_.neighbours.size());
  workers.in_parallel(n_nodes(), [&](int64_t node) {
    if (graph_.degree(node) == 0) return;
    const int64_t first = graph_.offsets[node];
    const auto table = build_alias_table({&graph_.shares[first], graph_.degree(node)});
    std::copy(table.begin(), table.end(), &alias_slots_[first]);
  });
}

void Walker::find_edge_shares(const Workers& workers) {
  const auto share_of = [&](int64_t edge, uint32_t from) -> float {
    if (edge < 0) return 0;
    return graph_.is_weighted() ? graph_.shares[edge] : 1.0 / graph_.degree(from);
  };
  edge_shares_.resize(graph_.neighbours.size());
  workers.in_parallel(n_nodes(), [&](int64_t node) {
    for (int64_t edge = graph_.offsets[node]; edge < graph_.offsets[node + 1]; ++edge) {
      const uint32_t other = graph_.neighbours[edge];
      edge_shares_[edge] = {share_of(edge, node), share_of(graph_.find_edge(other, node), other)};
    }
  });
}

// In the memory of the graph's shares, which are not needed again.
void Walker::accumulate_shares(const Workers& workers) {
  cumulative_shares_ = std::move(graph_.shares);
  workers.in_parallel(n_nodes(), [&](int64_t node) {
    double* const row = cumulative_shares_.data() + graph_.offsets[node];
    std::partial_sum(row, row + graph_.degree(node), row);
  });
}

}  // namespace vsm::graph
