#include "clustering/split_tree.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace vsm {
namespace {

constexpr int kPowerSteps = 4, kMeansSteps = 8;
constexpr double kLeastShare = 0.2;  // Of the weight, for each side. It bounds the depth.
constexpr size_t kWordsPerReport = 1 << 14;

// Splitting so many words all the way down takes time in proportion to this.
double cost_of(size_t n_words) { return n_words * std::log(n_words); }

class Splitter {
 public:
  Splitter(const float* vectors, int dim, std::span<const double> weights)
      : vectors_(vectors), dim_(dim), weights_(weights), places_(weights.size()) {}

  // Puts one side's words first, and returns how many they are.
  size_t split(std::span<uint32_t> words) {
    if (words.size() == 2) return 1;
    std::vector<double> direction = principal_direction(words);
    size_t cut = 0;
    for (int step = 0; step < kMeansSteps; ++step) {
      for (const uint32_t word : words) places_[word] = along(direction, word);
      std::ranges::stable_sort(words, {}, [&](uint32_t word) { return places_[word]; });
      if (const size_t before = cut; (cut = best_cut(words)) == before) break;
      direction = mean_of(words.subspan(cut));
      std::ranges::transform(direction, mean_of(words.first(cut)), direction.begin(), std::minus());
    }
    return cut;
  }

 private:
  const float* row(uint32_t word) const { return vectors_ + size_t{word} * dim_; }

  double along(const std::vector<double>& direction, uint32_t word) const {
    return std::transform_reduce(direction.begin(), direction.end(), row(word), 0.0);
  }

  std::vector<double> mean_of(std::span<const uint32_t> words) const {
    std::vector<double> mean(dim_);
    double total = 0;
    for (const uint32_t word : words) {
      for (int i = 0; i < dim_; ++i) mean[i] += weights_[word] * row(word)[i];
      total += weights_[word];
    }
    for (double& value : mean) value /= total;
    return mean;
  }

  std::vector<double> principal_direction(std::span<const uint32_t> words) const {
    const std::vector<double> mean = mean_of(words);
    std::vector<double> direction(dim_);
    for (int i = 0; i < dim_; ++i) direction[i] = random_bits(words[0], i) * 0x1p-64 - 0.5;
    for (int step = 0; step < kPowerSteps; ++step) {
      const double centre = std::transform_reduce(mean.begin(), mean.end(), direction.begin(), 0.0);
      std::vector<double> next(dim_);
      for (const uint32_t word : words) {
        const double pull = weights_[word] * (along(direction, word) - centre);
        for (int i = 0; i < dim_; ++i) next[i] += pull * (row(word)[i] - mean[i]);
      }
      const double norm =
          std::sqrt(std::transform_reduce(next.begin(), next.end(), next.begin(), 0.0));
      for (int i = 0; i < dim_ && norm > 0; ++i) direction[i] = next[i] / norm;
    }
    return direction;
  }

  // Among the cuts that are even enough, the one with the most variance between its sides. If there
  // is none, or the places are all the same, the most even.
  size_t best_cut(std::span<const uint32_t> words) const {
    double total = 0, total_moment = 0, weight = 0, moment = 0;
    for (const uint32_t word : words) {
      total += weights_[word], total_moment += weights_[word] * places_[word];
    }
    const bool has_spread = places_[words.back()] > places_[words.front()];
    std::pair<double, double> best = {-1, 0};
    size_t chosen = 1;
    for (size_t cut = 1; cut < words.size(); ++cut) {
      weight += weights_[words[cut - 1]],
          moment += weights_[words[cut - 1]] * places_[words[cut - 1]];
      const double evenness = std::min(weight, total - weight) / total;
      const double gap = moment / weight - (total_moment - moment) / (total - weight);
      const bool counts = has_spread && evenness >= kLeastShare;
      const std::pair merit = {counts ? weight * (total - weight) * gap * gap : 0, evenness};
      if (merit > best) best = merit, chosen = cut;
    }
    return chosen;
  }

  const float* vectors_;
  int dim_;
  std::span<const double> weights_;
  std::vector<double> places_;
};

}  // namespace

TreePaths build_split_tree(const float* vectors, int dim, std::span<const double> weights,
                           const std::function<void(double)>& report) {
  std::vector<uint32_t> words(weights.size());
  std::iota(words.begin(), words.end(), 0);
  std::vector<std::vector<uint32_t>> paths(words.size());
  Splitter splitter(vectors, dim, weights);
  std::vector<std::span<uint32_t>> nodes;
  if (words.size() > 1) nodes.emplace_back(words);
  double done = 0;
  size_t n_unreported = 0;
  for (uint32_t node = 0; node < nodes.size(); ++node) {
    const std::span<uint32_t> below = nodes[node];
    const size_t cut = splitter.split(below);
    for (size_t i = 0; i < below.size(); ++i) paths[below[i]].push_back(2 * node + (i >= cut));
    for (const auto side : {below.first(cut), below.subspan(cut)}) {
      if (side.size() > 1) nodes.push_back(side);
    }
    done += cost_of(below.size()) - cost_of(cut) - cost_of(below.size() - cut);
    if ((n_unreported += below.size()) >= kWordsPerReport) {
      report(done / cost_of(words.size()));
      n_unreported = 0;
    }
  }
  TreePaths tree = {{0}, {}};
  for (const auto& path : paths) {
    tree.steps.insert(tree.steps.end(), path.begin(), path.end());
    tree.offsets.push_back(tree.steps.size());
  }
  return tree;
}

}  // namespace vsm
