// Stochastic gradient descent for a linear classifier. Threads share the tables without locks.
#pragma once

#include "linear/hot_table.h"
#include "linear/objective.h"
#include "linear/training_texts.h"

namespace vsm::linear {

struct TrainingLabels {
  Sequences of_texts;                // The numbers of each text's classes.
  std::span<const int32_t> outputs;  // For each class, its number among the labels, or -1.
  std::span<const float> weights;    // For each label.
};

struct Tables {
  float* input;
  float* output;
  int32_t stride;
};

// Some texts to train on, one after another.
struct Stretch {
  std::span<const int64_t> texts;
  uint64_t key;                 // Of the random draws, which differ from epoch to epoch.
  float first_rate, last_rate;  // The rate decays linearly.
  float input_scale, output_scale;
  // The loss is of scores times `score_scale`, with `margin` taken from that of the right label.
  float score_scale, margin;
  // If not 0, scores are also multiplied by the root of a text's rows over this many, since more
  // rows are more evidence.
  float usual_rows;
  // If not null, a factor for each input row. Steps are then normalised, so that they change the
  // scores as much whatever a text's length and the size of its rows.
  const float* row_rates;
};

struct Tally {
  double loss = 0;
  int64_t n_examples = 0;
};

class Trainer {
 public:
  // The rows are as for TrainingTexts::set_rows. `row_counts` is how often the texts use each.
  Trainer(TrainingTexts texts, std::span<const uint32_t> word_rows,
          std::span<const uint32_t> bucket_rows, std::span<const float> row_counts,
          const TrainingLabels& labels, Objective objective, int threads, const Kernels& kernels);

  Tally train(const Stretch& stretch, const Tables& tables) const;

  // Adds to column j of each row how often it is in one of `texts` that has label j.
  void count_labels(std::span<const int64_t> texts, float* table, int32_t stride) const;

  size_t n_texts() const { return texts_.texts().size(); }
  size_t n_rows() const { return hot_inputs_.ids.size(); }
  size_t n_labels() const { return labels_.weights.size(); }

 private:
  class Worker;

  void find_labels(size_t text, std::vector<int32_t>& labels) const;

  TrainingTexts texts_;
  TrainingLabels labels_;
  Objective objective_;
  int threads_;
  size_t texts_between_merges_;
  HotChoice hot_inputs_, hot_outputs_;
  const Kernels& kernels_;
};

}  // namespace vsm::linear
