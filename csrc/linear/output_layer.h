// From a text's vector to its labels' probabilities, as fastText works them out.
#pragma once

#include <vector>

#include "linear/kernels.h"
#include "linear/label_tree.h"

namespace vsm::linear {

struct Prediction {
  float probability;
  int32_t label;
};

class OutputLayer {
 public:
  // One thread's working memory.
  struct Scratch {
    std::vector<float> scores;
    std::vector<Prediction> best;
    std::vector<Prediction> nodes;
  };

  // `rows` has a padded row for each of `counts`.
  OutputLayer(const float* rows, int32_t dim, Loss loss, std::span<const int64_t> counts,
              const Kernels& kernels);

  int32_t n_labels() const { return n_labels_; }

  // One for each label. Like the result of `top`, they are in `scratch`.
  std::span<const float> probabilities(const float* vector, Scratch& scratch) const;

  // At most `k` labels that reach `threshold`, best first.
  std::span<const Prediction> top(const float* vector, size_t k, float threshold,
                                  Scratch& scratch) const;

 private:
  std::array<Prediction, 2> children_of(const Prediction& node, const float* vector) const;
  void search_tree(const float* vector, size_t k, float threshold, Scratch& scratch) const;

  const float* rows_;
  int32_t stride_;
  int32_t n_labels_;
  Loss loss_;
  LabelTree tree_;
  const Kernels& kernels_;
};

}  // namespace vsm::linear
