#include "graph/exact_step.h"

#include <algorithm>

#include "common/random.h"

namespace vsm::graph {
namespace {

constexpr uint32_t kHubDegree = 1024;
constexpr size_t kMostRunsKept = 1 << 18;

// In [0, 1).
double uniform(uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

// The first index past `at` whose value is at least `wanted`, in time log(distance).
size_t gallop(std::span<const uint32_t> sorted, size_t at, uint32_t wanted) {
  size_t stride = 1;
  for (; at + stride < sorted.size() && sorted[at + stride] < wanted; stride *= 2) at += stride;
  const auto end = sorted.begin() + std::min(at + stride, sorted.size());
  return std::lower_bound(sorted.begin() + at + 1, end, wanted) - sorted.begin();
}

}  // namespace

int64_t ExactStep::draw(uint32_t previous, uint32_t current, uint64_t key) {
  const Runs& runs = runs_for(previous, current);
  const double mass = uniform(random_bits(key, 1)) * runs.back().cumulative_mass;
  const auto run = std::partition_point(
      runs.begin(), runs.end() - 1, [&](const Run& one) { return one.cumulative_mass <= mass; });
  const uint32_t first = run == runs.begin() ? 0 : (run - 1)->end;
  const int64_t row = graph_.offsets[current];
  const uint64_t bits = random_bits(key, 2);
  if (cumulative_shares_.empty()) return row + first + below(bits >> 32, run->end - first);

  const double low = weight_before(current, first);
  const double weight = low + uniform(bits) * (weight_before(current, run->end) - low);
  const double* const sums = cumulative_shares_.data();
  return std::upper_bound(sums + row + first, sums + row + run->end - 1, weight) - sums;
}

const ExactStep::Runs& ExactStep::runs_for(uint32_t previous, uint32_t current) {
  if (std::min(graph_.degree(previous), graph_.degree(current)) < kHubDegree) {
    find_runs(previous, current);
    return runs_;
  }
  const uint64_t pair = uint64_t{previous} << 32 | current;
  if (const auto kept = runs_of_hubs_.find(pair); kept != runs_of_hubs_.end()) return kept->second;
  if (n_runs_kept_ > kMostRunsKept) {
    runs_of_hubs_.clear();
    n_runs_kept_ = 0;
  }
  find_runs(previous, current);
  n_runs_kept_ += runs_.size();
  return runs_of_hubs_[pair] = runs_;
}

void ExactStep::find_runs(uint32_t previous, uint32_t current) {
  const std::span<const uint32_t> row = graph_.neighbours_of(current);
  const std::span<const uint32_t> previous_row = graph_.neighbours_of(previous);
  const int64_t edge_back = graph_.find_edge(current, previous);
  const size_t back = edge_back < 0 ? row.size() : edge_back - graph_.offsets[current];

  runs_.clear();
  uint32_t covered = 0;
  const auto cover_up_to = [&](size_t end, Distance distance) {
    if (end <= covered) return;
    covered = static_cast<uint32_t>(end);
    if (runs_.empty() || runs_.back().distance != distance) runs_.push_back({0, distance, 0});
    runs_.back().end = covered;
  };
  const auto cover_far_up_to = [&](size_t end) {
    if (back < end) {
      cover_up_to(back, kFar);
      cover_up_to(back + 1, kBack);
    }
    cover_up_to(end, kFar);
  };
  for (size_t i = 0, j = 0; i < row.size() && j < previous_row.size();) {
    if (row[i] < previous_row[j]) {
      i = gallop(row, i, previous_row[j]);
    } else if (row[i] > previous_row[j]) {
      j = gallop(previous_row, j, row[i]);
    } else {
      cover_far_up_to(i);
      cover_up_to(i + 1, i == back ? kBack : kNear);
      ++i;
      ++j;
    }
  }
  cover_far_up_to(row.size());

  double mass = 0;
  uint32_t first = 0;
  for (Run& run : runs_) {
    mass +=
        biases_[run.distance] * (weight_before(current, run.end) - weight_before(current, first));
    run.cumulative_mass = mass;
    first = run.end;
  }
}

// The weight of the first `index` edges of the node's row.
double ExactStep::weight_before(uint32_t node, uint32_t index) const {
  if (cumulative_shares_.empty() || index == 0) return index;
  return cumulative_shares_[graph_.offsets[node] + index - 1];
}

}  // namespace vsm::graph
