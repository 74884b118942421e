#include "linear/objective.h"

#include <cmath>
#include <numeric>

#include "cpu/sampling_tables.h"
#include "linear/label_tree.h"

namespace vsm::linear {

Objective::Objective(Loss loss, std::span<const int64_t> counts, int negatives)
    : loss_(loss), n_labels_(counts.size()), negatives_(negatives) {
  if (loss == Loss::kHierarchical) {
    const LabelTree tree(counts);
    branches_.resize(tree.totals.size());
    frequencies_.resize(n_labels_);
    for (int32_t row = 0; row < std::ssize(tree.children); ++row) {
      branches_[tree.children[row][0]] = {n_labels_ + row, 0};
      branches_[tree.children[row][1]] = {n_labels_ + row, 1};
      frequencies_[row] = tree.totals[n_labels_ + row] / (tree.totals.back() + 1);
    }
  } else if (loss == Loss::kNegativeSampling) {
    std::vector<double> weights;
    for (const int64_t count : counts) weights.push_back(std::sqrt(std::max<int64_t>(count, 1)));
    noise_ = build_alias_table(weights);
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (const double weight : weights) frequencies_.push_back((negatives + 1) * weight / total);
  }
}

void Objective::choose(std::span<const int32_t> labels, uint64_t key, Targets& targets) const {
  auto& [rows, values] = targets;
  if (loss_ == Loss::kSoftmax || loss_ == Loss::kOneVsAll) {
    rows.resize(n_labels_);
    std::iota(rows.begin(), rows.end(), 0);
    values.assign(padded(n_labels_), 0);
    for (const int32_t label : labels) values[label] = is_softmax() ? 1.0f / labels.size() : 1;
    return;
  }
  rows.clear();
  values.clear();
  const int32_t label = labels[below(random_bits(key, 0) >> 32, labels.size())];
  if (loss_ == Loss::kHierarchical) {
    for (Branch at = branches_[label]; at.parent >= 0; at = branches_[at.parent]) {
      rows.push_back(at.parent - n_labels_);
      values.push_back(at.turn);
    }
  } else {
    rows.push_back(label);
    values.push_back(1);
    for (uint64_t draw = 1; n_labels_ > 1 && std::ssize(rows) <= negatives_; ++draw) {
      const int32_t other = draw_alias(noise_.data(), n_labels_, random_bits(key, draw));
      if (other != label) rows.push_back(other);
    }
  }
  values.resize(padded(rows.size()));
}

std::vector<float> Objective::uses(size_t n_texts) const {
  std::vector<float> uses(n_labels_, n_texts);
  for (size_t row = 0; row < frequencies_.size(); ++row) uses[row] *= frequencies_[row];
  return uses;
}

}  // namespace vsm::linear
