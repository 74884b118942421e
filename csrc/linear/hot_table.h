// The rows that nearly every text uses. Cores that shared them would do little but hand them to
// each other, so each thread trains a copy, and adds its changes to the table now and then.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "cpu/aligned_floats.h"
#include "linear/kernels.h"

namespace vsm::linear {

struct HotChoice {
  // `uses` is how often a thread uses each row between merges, in units of `scale`.
  HotChoice(std::span<const float> uses, double scale, int threads) : ids(uses.size()) {
    constexpr double kLeastUses = 6;
    constexpr double kUsesToConverge = 64;
    for (size_t row = 0; threads > 1 && row < uses.size(); ++row) {
      if (uses[row] * scale < kLeastUses) continue;
      // Threads that each take a row all the way must be averaged, or together they overshoot.
      const double converged = std::min(1.0, uses[row] * scale / kUsesToConverge);
      rows.push_back(row);
      shares.push_back(1 / (1 + (threads - 1) * converged));
    }
    for (size_t row = 0; row < ids.size(); ++row) ids[row] = row + rows.size();
    for (size_t id = 0; id < rows.size(); ++id) ids[rows[id]] = id;
  }

  uint32_t row_of(uint32_t id) const { return id < rows.size() ? rows[id] : id - rows.size(); }

  std::vector<uint32_t> rows;  // Those that are copied.
  std::vector<float> shares;   // Of a thread's change to each, that the table gets.
  std::vector<uint32_t> ids;   // For every row of the table, its id in `TrainedRows`.
};

// One thread's view of a table.
class HotTable {
 public:
  HotTable(float* table, int32_t stride, const HotChoice& choice)
      : table_(table),
        stride_(stride),
        choice_(choice),
        copy_(choice.rows.size() * stride),
        at_last_merge_(choice.rows.size() * stride) {
    merge();
  }

  TrainedRows view() {
    return {table_, copy_.data(), static_cast<uint32_t>(choice_.rows.size()), stride_};
  }

  // Like every other step, this takes no lock.
  void merge() {
    for (size_t id = 0; id < choice_.rows.size(); ++id) {
      float* __restrict const shared = table_ + size_t{choice_.rows[id]} * stride_;
      float* __restrict const own = copy_.data() + id * stride_;
      float* __restrict const before = at_last_merge_.data() + id * stride_;
      const float share = choice_.shares[id];
      for (int32_t i = 0; i < stride_; ++i) {
        own[i] = before[i] = shared[i] += share * (own[i] - before[i]);
      }
    }
  }

 private:
  float* table_;
  int32_t stride_;
  const HotChoice& choice_;
  AlignedFloats copy_, at_last_merge_;
};

}  // namespace vsm::linear
