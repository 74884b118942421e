// Whether one node is a neighbour of another, nearly always from one read of memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "common/random.h"
#include "graph/graph.h"

namespace vsm::graph {

// Each node has a hash table of its own, with a bucket of eight slots for every four neighbours.
// A neighbour whose bucket is full is left out, and is found by searching the graph's sorted row.
class NeighbourSets {
 public:
  // A bucket that is always empty, to be read when the answer does not matter.
  static constexpr int64_t kEmptyBucket = 0;

  explicit NeighbourSets(const Graph& graph) : graph_(graph), buckets_(1) {}

  // Until this is called, only kEmptyBucket may be read.
  void fill(const Workers& workers) {
    buckets_.resize(first_bucket(graph_.n_nodes()));
    workers.in_parallel(graph_.n_nodes(), [&](int64_t node) {
      for (const uint32_t neighbour : graph_.neighbours_of(node)) {
        uint32_t* const slots = buckets_[bucket_of(node, neighbour)].slots;
        uint32_t* const free = std::find(slots, slots + kSlots, kFree);
        if (free != slots + kSlots) *free = neighbour;
      }
    });
  }

  int64_t bucket_of(uint32_t node, uint32_t other) const {
    const int64_t first = first_bucket(node);
    const auto n_buckets = static_cast<uint32_t>(first_bucket(node + 1) - first);
    return first + below(other * 0x9E3779B1u, n_buckets);
  }

  void prefetch(int64_t bucket) const { __builtin_prefetch(&buckets_[bucket]); }

  bool contains(int64_t bucket, uint32_t node, uint32_t other) const {
    using FourSlots = uint32_t __attribute__((vector_size(16)));
    const uint32_t* const slots = buckets_[bucket].slots;
    FourSlots low;
    FourSlots high;
    std::memcpy(&low, slots, sizeof low);
    std::memcpy(&high, slots + kSlots / 2, sizeof high);
    const auto matches = (low == other) | (high == other);
    uint64_t words[2];
    std::memcpy(words, &matches, sizeof words);
    const bool is_found = words[0] | words[1];
    // One test for both conditions, since a branch on `is_found` would be a coin toss.
    const uint32_t last = slots[kSlots - 1] | -static_cast<uint32_t>(is_found);
    if (last != kFree) [[unlikely]] {
      return graph_.find_edge(node, other) >= 0;
    }
    return is_found;
  }

 private:
  static constexpr int kSlots = 8;
  static constexpr uint32_t kFree = UINT32_MAX;

  struct alignas(32) Bucket {
    uint32_t slots[kSlots] = {kFree, kFree, kFree, kFree, kFree, kFree, kFree, kFree};
  };

  int64_t first_bucket(int64_t node) const { return 1 + node + (graph_.offsets[node] >> 2); }

  const Graph& graph_;
  LargeArray<Bucket> buckets_;
};

}  // namespace vsm::graph
