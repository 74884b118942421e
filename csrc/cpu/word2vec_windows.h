// Word2vec one window after another, exactly as common/word2vec.h describes it.
#pragma once

#include "cpu/cbow_context.h"
#include "cpu/logistic_step.h"
#include "cpu/subword_ring.h"

namespace vsm::VSM_LEVEL {

// `InPlace` is for skip-gram with no frozen words, whose inputs take their changes directly.
template <bool Noise, bool Tree, bool InPlace>
class WindowTrainer {
 public:
  VSM_INLINE explicit WindowTrainer(const Examples& examples)
      : examples_(examples),
        job_(examples.job),
        ring_(examples),
        draw_size_(words_per_draw(job_)) {}

  VSM_INLINE void train(Tally& tally) {
    find_rows();
    prefetch_first_windows();
    int64_t predictions = 0;
    for (int centre = 0; centre < examples_.n_tokens; ++centre) {
      queue_upcoming(centre);
      const Window window = examples_.windows[centre];
      if (job_.parts) ring_.open_through(window.last);
      if (InPlace || !job_.cbow) {
        predictions += train_skipgram(centre, window);
      } else {
        train_cbow(centre);
        predictions += 1;
      }
      if (job_.parts) ring_.close_through(window.last == centre ? centre : centre - job_.window);
    }
    tally.loss += sum_lanes(losses_);
    tally.predictions += predictions;
  }

 private:
  static constexpr int kWindowsAhead = 3;  // How early rows are prefetched.
  static constexpr int kCachedLevels = 8;  // Nodes this near the root need no prefetching.
  static constexpr int kNodesAtOnce = 16;

  VSM_INLINE void find_rows() const {
    if (job_.parts) {
      for (int i = 0; i < examples_.n_tokens; ++i) examples_.input_rows[i] = ring_.row(i);
    } else {
      examples_.find_input_rows();
    }
    if constexpr (Tree) {
      for (int i = 0; i < examples_.n_tokens; ++i) {
        const int64_t* const path = job_.path_offsets + examples_.words[i];
        __builtin_prefetch(job_.path_steps + path[0]);
        __builtin_prefetch(job_.path_steps + path[1]);
      }
    }
    if constexpr (Noise) examples_.find_output_rows(examples_.n_tokens, job_.noise_uses);
  }

  // Skip-gram never concatenates.
  VSM_INLINE int64_t output_width() const {
    return InPlace ? examples_.width : examples_.combined_width;
  }

  VSM_INLINE float* node_row(uint32_t step) const {
    return row_of(examples_.tables.output, step >> 1) + (Noise ? node_column(job_) : 0);
  }

  VSM_INLINE float* noise_row(int centre, int negative) const {
    return examples_.noise_rows[int64_t{centre} * draw_size_ + examples_.noise_places[negative]];
  }

  VSM_INLINE void prefetch_first_windows() const {
    const int n_inputs =
        smaller(examples_.n_tokens, smaller(job_.window, kStepInputs) + kWindowsAhead);
    for (int i = 0; i < n_inputs && !job_.tags_only; ++i) {
      prefetch_row(examples_.input_rows[i], examples_.width);
    }
    if constexpr (Noise) {
      for (int centre = 0; centre < smaller(kWindowsAhead, examples_.n_tokens); ++centre) {
        prefetch_row(examples_.target_rows[centre], examples_.width);
        for (int i = 0; i < job_.negatives; ++i)
          prefetch_row(noise_row(centre, i), examples_.width);
      }
    }
  }

  VSM_INLINE void queue_upcoming(int centre) {
    upcoming_.clear();
    const int later = centre + kWindowsAhead;
    if (later >= examples_.n_tokens) return;
    // The queue fetches as much of each row as an output has.
    const bool queues_input = !job_.tags_only && output_width() == examples_.width;
    if (queues_input && job_.window < examples_.n_tokens - later) {
      if (job_.parts) {
        ring_.queue_parts(later + job_.window, upcoming_);
      } else {
        upcoming_.push(examples_.input_rows[later + job_.window]);
      }
    }
    if constexpr (Tree) {
      const int64_t* const path = job_.path_offsets + examples_.words[later];
      for (int64_t step = path[0] + kCachedLevels; step < path[1]; ++step) {
        const float* const row = address_of(examples_.tables.output, job_.path_steps[step] >> 1);
        upcoming_.push(row + (Noise ? node_column(job_) : 0));
      }
    }
    if constexpr (Noise) {
      upcoming_.push(examples_.target_rows[later]);
      // A window's last negatives are those that no earlier one has used. At the start, all are.
      const int n_new = later < kNoiseSpacing ? job_.negatives : draw_size_;
      for (int i = job_.negatives - n_new; i < job_.negatives; ++i) {
        upcoming_.push(noise_row(later, i));
      }
    }
  }

  // Fills `outputs` with decisions `first` to `end - 1`, of the token `centre` and its negatives.
  VSM_INLINE void find_noise_outputs(int centre, int first, int end, StepOutputs& outputs) const {
    const uint32_t target = examples_.words[centre];
    int count = 0;
    outputs.positives = first == 0;
    outputs.shifted = job_.loss == Loss::kNce;
    if (first == 0) {
      if (outputs.shifted) outputs.shifts[count] = examples_.shift_of(target);
      outputs.rows[count++] = examples_.target_rows[centre];
    }
    for (int i = first + count; i < end; ++i) {
      const int64_t place = int64_t{centre} * draw_size_ + examples_.noise_places[i - 1];
      const uint32_t word = examples_.noise[place];
      if (__builtin_expect(skips_noise(job_, word, target), 0)) continue;
      if (outputs.shifted) outputs.shifts[count] = examples_.shift_of(word);
      outputs.rows[count++] = examples_.noise_rows[place];
    }
    outputs.count = count;
  }

  VSM_INLINE void find_path_outputs(const uint32_t* steps, int count, StepOutputs& outputs) const {
    outputs.positives = 0;
    outputs.shifted = false;
    outputs.count = count;
    for (int n = 0; n < count; ++n) {
      outputs.rows[n] = node_row(steps[n]);
      outputs.positives |= (steps[n] & 1) << n;
    }
  }

  // A shorter way for the default settings, with which a window is one full step. It fails for
  // other settings, or if a negative must be skipped.
  VSM_INLINE bool find_usual_outputs(int centre, StepOutputs& outputs) const {
    if (!has_usual_settings_) return false;
    outputs.shifted = false;
    outputs.positives = 1;
    outputs.rows[0] = examples_.target_rows[centre];
    VSM_UNROLL for (int n = 1; n < kStepOutputs; ++n) {
      outputs.rows[n] = examples_.noise_rows[centre + (n - 1) * kNoiseSpacing];
      if (__builtin_expect(outputs.rows[n] == outputs.rows[0], 0)) return false;
    }
    return true;
  }

  VSM_INLINE void step(const StepInputs& inputs, const StepOutputs& outputs) {
    logistic_step<InPlace>(inputs, outputs, output_width(), examples_.rate, upcoming_, losses_);
    upcoming_.clear();
  }

  // Trains `inputs` to tell the token `centre` from its negatives.
  VSM_INLINE void predict_among_noise(const StepInputs& inputs, int centre) {
    if (StepOutputs outputs; find_usual_outputs(centre, outputs)) {
      losses_ += step_with<InPlace, kStepOutputs>(inputs, outputs, output_width(), examples_.rate,
                                                  upcoming_);
      upcoming_.clear();
      return;
    }
    const int n_decisions = 1 + job_.negatives;
    for (int first = 0; first < n_decisions; first += kStepOutputs) {
      StepOutputs outputs;
      find_noise_outputs(centre, first, smaller(first + kStepOutputs, n_decisions), outputs);
      if (outputs.count > 0) step(inputs, outputs);
    }
  }

  // Trains `inputs` to find the token `centre` in the tree.
  VSM_INLINE void predict_path(const StepInputs& inputs, int centre) {
    const int64_t* const path = job_.path_offsets + examples_.words[centre];
    for (int64_t first = path[0]; first < path[1]; first += kStepOutputs) {
      StepOutputs outputs;
      find_path_outputs(job_.path_steps + first, smaller(path[1] - first, kStepOutputs), outputs);
      step(inputs, outputs);
    }
  }

  // The inputs are the words around `centre`, and then its tags. Returns their number.
  VSM_INLINE int train_skipgram(int centre, Window window) {
    // The rows of earlier tokens move up one place, over the centre's, so that a context is always
    // consecutive entries: from window.first + 1 to window.last.
    float* const centre_row = examples_.input_rows[centre];
    examples_.input_rows[centre] = previous_row_;
    previous_row_ = centre_row;

    const Tags tags = examples_.tags_at(centre);
    const int end = window.last + tags.count;
    for (int first = window.first; first < end; first += kStepInputs) {
      StepInputs inputs = {examples_.input_rows + first + 1,
                           static_cast<int>(smaller(end - first, kStepInputs))};
      const int n_words = window.last - first;
      float* with_tags[kStepInputs];
      if (n_words < inputs.count) {
        for (int m = 0; m < inputs.count; ++m) {
          with_tags[m] = m < n_words ? inputs.rows[m] : examples_.tag_row(tags, m - n_words);
        }
        inputs.rows = with_tags;
      }
      float* changes[kStepInputs];
      if constexpr (!InPlace) {
        for (int m = 0; m < inputs.count; ++m) {
          const int token = first + m + (first + m >= centre);
          changes[m] = m < n_words && examples_.is_frozen(token) ? examples_.rows : inputs.rows[m];
        }
        inputs.changes = changes;
      }
      if constexpr (Noise) predict_among_noise(inputs, centre);
      if constexpr (Tree) predict_path(inputs, centre);
    }
    return end - window.first;
  }

  VSM_INLINE void train_cbow(int centre) {
    float* const mean = examples_.rows;
    float* const change = examples_.rows + job_.combined_stride;
    const bool concatenates = job_.combine == Combine::kConcatenation;
    if (concatenates) concatenate_context(examples_, centre, mean);
    for_each_tile(output_width(), [&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
      store_tile<Tile>(change + column, {});
      if (concatenates) return;
      Floats tile[Tile];
      add_up_context(examples_, centre, column, tile);
      store_tile(mean + column, tile);
    });
    if constexpr (Noise) predict_among_noise({&mean, 1, &change}, centre);
    if constexpr (Tree) {
      const int64_t* const path = job_.path_offsets + examples_.words[centre];
      for (int64_t first = path[0]; first < path[1]; first += kNodesAtOnce) {
        train_nodes(job_.path_steps + first, smaller(path[1] - first, kNodesAtOnce), mean, change);
      }
    }
    if (concatenates) return add_to_concatenated(examples_, centre, change);
    for_each_tile(examples_.width, [&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
      Floats tile[Tile];
      load_tile(change + column, tile);
      add_to_context(examples_, centre, column, tile);
    });
  }

  // The nodes of a path differ, and the mean is fixed, so they need not wait for each other.
  VSM_INLINE void train_nodes(const uint32_t* steps, int count, const float* mean, float* change) {
    float* nodes[kNodesAtOnce];
    uint32_t positives = 0;
    Floats sums[kNodesAtOnce];
    VSM_UNROLL for (Floats& sum : sums) sum = Floats{};
    for (int n = 0; n < count; ++n) {
      nodes[n] = node_row(steps[n]);
      positives |= (steps[n] & 1) << n;
    }
    for_each_tile(output_width(), [&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
      Floats tile[Tile];
      load_tile(mean + column, tile);
      for (int n = 0; n < count; ++n)
        sums[n] = add_dot_product(sums[n], tile, tile_at(nodes[n], column));
    });
    float gains[kNodesAtOnce];
    for (int n = 0; n < count; n += kLanes) {
      const uint32_t used = ((1 << count) - 1) >> n;
      store(gains + n,
            gains_for(sum_each(sums + n), positives >> n, used, examples_.rate, losses_));
    }
    upcoming_.fetch_all(output_width());
    upcoming_.clear();
    for_each_tile<kCbowTile>(output_width(), [&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
      Floats mean_tile[Tile];
      Floats change_tile[Tile];
      load_tile(mean + column, mean_tile);
      load_tile(change + column, change_tile);
      for (int n = 0; n < count; ++n)
        apply_gain(gains[n], mean_tile, tile_at(nodes[n], column), change_tile);
      store_tile(change + column, change_tile);
    });
  }

  const Examples& examples_;
  const Word2VecJob& job_;
  SubwordRing ring_;
  const int draw_size_;
  const bool has_usual_settings_ =
      job_.loss != Loss::kNce && job_.negatives == kStepOutputs - 1 && draw_size_ == 1;
  float* previous_row_ = nullptr;
  PrefetchQueue upcoming_;
  Floats losses_ = {};
};

}  // namespace vsm::VSM_LEVEL
