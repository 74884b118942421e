#include "linear/output_layer.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace vsm::linear {
namespace {

// fastText adds this to the probability of each turn in a tree, and to the threshold.
constexpr float kSmoothing = 1e-5;

float require_finite(float score) {
  if (!std::isfinite(score)) throw std::overflow_error("a score is not a finite number");
  return score;
}

// fastText reads the logistic function from a table of steps, and thresholds are chosen on those.
float stepped_logistic(float score) {
  constexpr int kReach = 8, kStepsPerUnit = 32;
  static const auto kTable = [] {
    std::array<float, 2 * kReach * kStepsPerUnit + 1> table;
    for (size_t i = 0; i < table.size(); ++i) {
      table[i] = 1 / (1 + std::exp(kReach - double(i) / kStepsPerUnit));
    }
    return table;
  }();
  if (std::abs(score) > kReach) return score > 0;
  return kTable[static_cast<size_t>((score + kReach) * kStepsPerUnit)];
}

void softmax(std::span<float> scores) {
  const float highest = *std::max_element(scores.begin(), scores.end());
  double total = 0;
  for (float& score : scores) total += score = std::exp(score - highest);
  for (float& score : scores) score /= total;
}

bool is_likelier(const Prediction& a, const Prediction& b) { return a.probability > b.probability; }

bool may_enter(const std::vector<Prediction>& heap, size_t k, float probability) {
  return heap.size() < k || probability >= heap.front().probability;
}

// The steps of the logistic function make ties common. A heap breaks them as fastText's does.
void enter(std::vector<Prediction>& heap, size_t k, const Prediction& prediction) {
  heap.push_back(prediction);
  std::push_heap(heap.begin(), heap.end(), is_likelier);
  if (heap.size() <= k) return;
  std::pop_heap(heap.begin(), heap.end(), is_likelier);
  heap.pop_back();
}

}  // namespace

OutputLayer::OutputLayer(const float* rows, int32_t dim, Loss loss, std::span<const int64_t> counts,
                         const Kernels& kernels)
    : rows_(rows),
      stride_(padded(dim)),
      n_labels_(counts.size()),
      loss_(loss),
      tree_(loss == Loss::kHierarchical ? counts : counts.first(0)),
      kernels_(kernels) {}

// A node of the tree goes as a prediction whose label is the node's number. The likelier is last.
std::array<Prediction, 2> OutputLayer::children_of(const Prediction& node,
                                                   const float* vector) const {
  const size_t row = node.label - n_labels_;
  float score;
  kernels_.multiply(rows_ + row * stride_, 1, stride_, vector, &score);
  const float share = 1 / (1 + std::exp(-require_finite(score)));
  const Prediction first = {node.probability * (1 - share + kSmoothing), tree_.children[row][0]};
  const Prediction second = {node.probability * (share + kSmoothing), tree_.children[row][1]};
  return share < 0.5f ? std::array{second, first} : std::array{first, second};
}

std::span<const float> OutputLayer::probabilities(const float* vector, Scratch& scratch) const {
  if (loss_ == Loss::kHierarchical) {
    scratch.scores.assign(tree_.totals.size(), 1.0f);
    for (int32_t node = tree_.totals.size() - 1; node >= n_labels_; --node) {
      for (const Prediction& child : children_of({scratch.scores[node], node}, vector)) {
        scratch.scores[child.label] = child.probability;
      }
    }
    return std::span(scratch.scores).first(n_labels_);
  }
  scratch.scores.resize(padded(n_labels_));
  const std::span scores = std::span(scratch.scores).first(n_labels_);
  kernels_.multiply(rows_, n_labels_, stride_, vector, scores.data());
  for (const float score : scores) require_finite(score);
  if (loss_ == Loss::kSoftmax) {
    softmax(scores);
  } else {
    for (float& score : scores) score = stepped_logistic(score);
  }
  return scores;
}

// Depth first, by the likelier child, which leaves most of the tree below the best so far.
void OutputLayer::search_tree(const float* vector, size_t k, float threshold,
                              Scratch& scratch) const {
  std::vector<Prediction>& nodes = scratch.nodes;
  nodes.assign(1, {1.0f, static_cast<int32_t>(tree_.totals.size() - 1)});
  while (!nodes.empty()) {
    const Prediction node = nodes.back();
    nodes.pop_back();
    if (node.probability < threshold + kSmoothing) continue;
    if (!may_enter(scratch.best, k, node.probability)) continue;
    if (node.label < n_labels_) {
      enter(scratch.best, k, node);
    } else {
      for (const Prediction& child : children_of(node, vector)) nodes.push_back(child);
    }
  }
}

std::span<const Prediction> OutputLayer::top(const float* vector, size_t k, float threshold,
                                             Scratch& scratch) const {
  std::vector<Prediction>& best = scratch.best;
  best.clear();
  if (loss_ == Loss::kHierarchical) {
    search_tree(vector, k, threshold, scratch);
  } else {
    const std::span<const float> all = probabilities(vector, scratch);
    for (int32_t label = 0; label < n_labels_; ++label) {
      if (all[label] >= threshold && may_enter(best, k, all[label])) {
        enter(best, k, {all[label], label});
      }
    }
  }
  std::sort_heap(best.begin(), best.end(), is_likelier);
  return best;
}

}  // namespace vsm::linear
