// Which output rows a text trains, and toward what.
#pragma once

#include <span>
#include <vector>

#include "common/random.h"
#include "linear/kernels.h"

namespace vsm::linear {

struct Targets {
  std::vector<uint32_t> rows;
  std::vector<float> values;  // Padded with zeros.
};

class Objective {
 public:
  // `counts` go from the most frequent label down.
  Objective(Loss loss, std::span<const int64_t> counts, int negatives);

  // For a text with these labels. A tree and negative sampling take one of them, drawn by `key`.
  void choose(std::span<const int32_t> labels, uint64_t key, Targets& targets) const;

  // About how many of `n_texts` use each output row.
  std::vector<float> uses(size_t n_texts) const;

  // One-vs-all learns from a text with no label too.
  bool needs_label() const { return loss_ != Loss::kOneVsAll; }
  bool is_softmax() const { return loss_ == Loss::kSoftmax; }

 private:
  struct Branch {
    int32_t parent = -1;
    float turn = 0;
  };

  Loss loss_;
  int32_t n_labels_;
  int negatives_;
  std::vector<Branch> branches_;  // By node of the tree.
  std::vector<AliasSlot> noise_;
  std::vector<float> frequencies_;  // By output row, for the losses that use only some.
};

}  // namespace vsm::linear
