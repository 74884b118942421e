// The rows that nearly every text uses. Cores that shared them would do little but hand them to
// each other, so each thread trains a copy, and adds its changes to the table now and then.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "cpu/aligned_floats.h"
#include "linear/kernels.h"

namespace vsm::linear {

struct HotChoice {
  // `uses` is how often a thread uses each row between merges, in units of `scale`.
  HotChoice(std::span<const float> uses, double scale, int threads) : ids(uses.size()) {
    constexpr double kLeastUses = 6;
    for (size_t row = 0; threads > 1 && row < uses.size(); ++row) {
      if (uses[row] * scale >= kLeastUses) rows.push_back(row);
    }
    for (size_t row = 0; row < ids.size(); ++row) ids[row] = row + rows.size();
    for (size_t id = 0; id < rows.size(); ++id) ids[rows[id]] = id;
  }

  uint32_t row_of(uint32_t id) const { return id < rows.size() ? rows[id] : id - rows.size(); }

  std::vector<uint32_t> rows;  // Those that are copied.
  std::vector<uint32_t> ids;   // For every row of the table, its id in `TrainedRows`.
};

// One thread's view of a table.
class HotTable {
 public:
  HotTable(float* table, int32_t stride, const HotChoice& choice, int threads)
      : table_(table),
        stride_(stride),
        threads_(threads),
        choice_(choice),
        progress_(choice.rows.size()),
        copy_(choice.rows.size() * stride),
        at_last_merge_(choice.rows.size() * stride) {
    merge();
  }

  TrainedRows view() {
    return {table_, copy_.data(), static_cast<uint32_t>(choice_.rows.size()), stride_};
  }

  // How far a step took a row towards its best value, where 1 is all the way.
  void add_progress(uint32_t id, float progress) {
    if (id < progress_.size()) progress_[id] += progress;
  }

  // Changes are added up while they are small. Threads that each took a row all the way are
  // averaged, or together they would overshoot. Like every other step, this takes no lock.
  void merge() {
    for (size_t id = 0; id < choice_.rows.size(); ++id) {
      float* __restrict const shared = table_ + size_t{choice_.rows[id]} * stride_;
      float* __restrict const own = copy_.data() + id * stride_;
      float* __restrict const before = at_last_merge_.data() + id * stride_;
      const float share =
          1 / std::clamp(threads_ * std::exchange(progress_[id], 0), 1.0f, threads_);
      for (int32_t i = 0; i < stride_; ++i) {
        own[i] = before[i] = shared[i] += share * (own[i] - before[i]);
      }
    }
  }

 private:
  float* table_;
  int32_t stride_;
  float threads_;
  const HotChoice& choice_;
  std::vector<float> progress_;
  AlignedFloats copy_, at_last_merge_;
};

}  // namespace vsm::linear
