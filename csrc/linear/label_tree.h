// The Huffman tree of a hierarchical softmax, numbered as in fastText's files.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace vsm::linear {

// The labels are the nodes below n_labels. Node n_labels + i has output row i, and the last is the
// root. The logistic function of a node's score is the probability of its second child.
struct LabelTree {
  // `counts` go from the most frequent label down.
  explicit LabelTree(std::span<const int64_t> counts) : totals(counts.begin(), counts.end()) {
    const int32_t n_labels = counts.size();
    int32_t label = n_labels - 1;
    int32_t inner = n_labels;
    const auto take_rarest = [&] {
      const bool has_inner = inner < std::ssize(totals);
      return label >= 0 && (!has_inner || totals[label] < totals[inner]) ? label-- : inner++;
    };
    for (int32_t row = 0; row + 1 < n_labels; ++row) {
      const int32_t first = take_rarest();
      const int32_t second = take_rarest();
      children.push_back({first, second});
      totals.push_back(totals[first] + totals[second]);
    }
  }

  std::vector<std::array<int32_t, 2>> children;  // By output row.
  std::vector<double> totals;                    // By node: the counts of the labels below it.
};

}  // namespace vsm::linear
