// Word2vec over one stretch of text, on one thread.
#pragma once

#include "common/word2vec.h"
#include "cpu/kernels.h"
#include "cpu/logistic_step.h"

namespace vsm::VSM_LEVEL {

class StretchTrainer {
 public:
  StretchTrainer(const Word2VecJob& job, const Stretch& stretch, const Word2VecScratch& scratch)
      : job_(job),
        stretch_(stretch),
        scratch_(scratch),
        width_((job.dim + kLanes - 1) / kLanes * kLanes),
        draw_size_(words_per_draw(job)),
        rate_(learning_rate(job, stretch)) {}

  void train(Tally& tally) {
    find_windows();
    draw_noise();
    int64_t predictions = 0;
    const uint32_t* noise = scratch_.noise;
    for (int centre = 0; centre < n_kept_; ++centre, noise += draw_size_) {
      queue_upcoming(centre, noise);
      const Window window = scratch_.windows[centre];
      while (job_.parts && n_opened_ <= window.last) open(n_opened_++);
      if (job_.cbow) {
        train_cbow(centre, window, noise);
        predictions += 1;
      } else {
        train_skipgram(centre, window, noise);
        predictions += window.last - window.first;
      }
      const int out_of_reach = window.last == centre ? centre : centre - job_.window;
      while (job_.parts && n_closed_ <= out_of_reach) close(n_closed_++);
    }
    tally.loss += sum_lanes(losses_);
    tally.predictions += predictions;
  }

 private:
  static constexpr int kWindowsAhead = 3;  // How early rows are prefetched.

  VSM_INLINE float* row_in(float* table, uint32_t row) const {
    return table + int64_t{row} * job_.stride;
  }
  VSM_INLINE float* input_row(uint32_t row) const {
    return scratch_.inputs ? copy_of(*scratch_.inputs, row) : row_in(job_.input, row);
  }
  VSM_INLINE float* output_row(uint32_t row) const {
    return scratch_.outputs ? copy_of(*scratch_.outputs, row) : row_in(job_.output, row);
  }
  VSM_INLINE float* shift_of(uint32_t word) const {
    return scratch_.shifts ? copy_of(*scratch_.shifts, word) : job_.shift + word;
  }
  VSM_INLINE float* node_row(uint32_t node) const {
    return node < scratch_.n_own_nodes ? row_in(scratch_.own_nodes, node) : output_row(node);
  }
  VSM_INLINE float* ring_row(int token) const {
    return row_in(scratch_.ring, 2 * (token & (scratch_.ring_size - 1)));
  }
  VSM_INLINE float* token_row(int token) const {
    return job_.parts ? ring_row(token) : input_row(scratch_.words[token]);
  }

  struct Parts {
    const uint32_t *first, *last;
    const uint32_t* begin() const { return first; }
    const uint32_t* end() const { return last; }
  };
  VSM_INLINE Parts parts_of(int token) const {
    const int64_t* const range = job_.part_offsets + scratch_.words[token];
    return {job_.parts + range[0], job_.parts + range[1]};
  }

  void open(int token) {
    const Parts parts = parts_of(token);
    float* const row = ring_row(token);
    const float share = 1.0f / static_cast<float>(parts.last - parts.first);
    for_each_tile([&]<int Tile>(int column) {
      Floats sums[Tile] = {};
      for (const uint32_t part : parts) {
        const float* const own = input_row(part) + column;
        VSM_UNROLL for (int t = 0; t < Tile; ++t) sums[t] += load(own + t * kLanes);
      }
      VSM_UNROLL for (int t = 0; t < Tile; ++t) {
        store(row + column + t * kLanes, sums[t] * share);
        store(row + job_.stride + column + t * kLanes, sums[t] * share);
      }
    });
  }

  void close(int token) {
    for_each_tile([&]<int Tile>(int column) {
      const float* const row = ring_row(token) + column;
      Floats changes[Tile];
      VSM_UNROLL for (int t = 0; t < Tile; ++t) {
        changes[t] = load(row + t * kLanes) - load(row + job_.stride + t * kLanes);
      }
      for (const uint32_t part : parts_of(token)) add_tile(input_row(part) + column, changes);
    });
  }

  template <int Tile>
  static VSM_INLINE void add_tile(float* row, const Floats (&changes)[Tile]) {
    VSM_UNROLL for (int t = 0; t < Tile; ++t) {
      store(row + t * kLanes, load(row + t * kLanes) + changes[t]);
    }
  }

  // Subsamples the stretch. A token left alone in its sentence has no context and is dropped too.
  void find_windows() {
    int64_t position = stretch_.begin;
    int kept = 0;
    for (int64_t sentence = stretch_.sentence; position < stretch_.end; ++sentence) {
      const int first = kept;
      for (const int64_t end = sentence_end(job_, stretch_, sentence); position < end; ++position) {
        const uint32_t word = job_.ids[position - job_.first_token];
        const int32_t radius = window_radius(job_, word, position);
        scratch_.words[kept] = word;
        scratch_.windows[kept] = {kept - radius, kept + radius};
        kept += radius != 0;
      }
      if (kept == first + 1) kept = first;
      for (int i = first; i < kept; ++i) {
        Window& window = scratch_.windows[i];
        window.first = window.first < first ? first : window.first;
        window.last = window.last >= kept ? kept - 1 : window.last;
      }
    }
    n_kept_ = kept;
  }

  // All at once, so that the misses in the alias table overlap and rows can be prefetched.
  void draw_noise() {
    if (job_.negatives == 0) return;
    for (int i = 0; i < job_.negatives; ++i) scratch_.noise_places[i] = noise_place(job_, i);
    const int64_t count = int64_t{n_kept_} * draw_size_ + scratch_.noise_places[job_.negatives - 1];
    for (int64_t i = 0; i < count; ++i) scratch_.noise[i] = noise_word(job_, stretch_, i);
  }

  VSM_INLINE void queue_upcoming(int centre, const uint32_t* noise) {
    upcoming_.clear();
    if (const int entering = centre + job_.window + kWindowsAhead; entering < n_kept_) {
      if (!job_.parts) {
        upcoming_.push(row_in(job_.input, scratch_.words[entering]));
      } else {
        if (entering + 2 < n_kept_) __builtin_prefetch(parts_of(entering + 2).first);
        for (const uint32_t part : parts_of(entering)) upcoming_.push(row_in(job_.input, part));
      }
    }
    if (centre + kWindowsAhead >= n_kept_) return;
    const uint32_t target = scratch_.words[centre + kWindowsAhead];
    if (job_.loss == Loss::kHierarchicalSoftmax) {
      // Nodes near the root are in the cache already.
      const int64_t end = job_.path_offsets[target + 1];
      for (int64_t step = job_.path_offsets[target] + 8; step < end; ++step) {
        upcoming_.push(row_in(job_.output, job_.path_steps[step] >> 1));
      }
      return;
    }
    upcoming_.push(row_in(job_.output, target));
    // A window's last negatives are those that no earlier one has used. At the start, all are.
    const int n_new = centre + kWindowsAhead < kNoiseSpacing ? job_.negatives : draw_size_;
    for (int i = job_.negatives - n_new; i < job_.negatives; ++i) {
      const uint32_t word = noise[kWindowsAhead * draw_size_ + scratch_.noise_places[i]];
      upcoming_.push(row_in(job_.output, word));
    }
  }

  // Trains `inputs` to predict the word `target`.
  VSM_INLINE void predict(const StepInputs& inputs, uint32_t target, const uint32_t* noise) {
    StepOutputs outputs;
    outputs.shifted = job_.loss == Loss::kNce;
    const bool tree = job_.loss == Loss::kHierarchicalSoftmax;
    int64_t next = tree ? job_.path_offsets[target] : -1;
    const int64_t end = tree ? job_.path_offsets[target + 1] : job_.negatives;
    while (next < end) {
      int count = 0;
      uint32_t positives = 0;
      const int64_t stop = end - next < kStepOutputs ? end : next + kStepOutputs;
      if (tree) {
        for (; next < stop; ++next, ++count) {
          outputs.rows[count] = node_row(job_.path_steps[next] >> 1);
          positives |= (job_.path_steps[next] & 1) << count;
        }
      } else {
        positives = next < 0;
        for (; next < stop; ++next) {
          const uint32_t word = next < 0 ? target : noise[scratch_.noise_places[next]];
          if (next >= 0 && skips_noise(job_, word, target)) continue;
          if (outputs.shifted) outputs.shifts[count] = shift_of(word);
          outputs.rows[count++] = output_row(word);
        }
        if (count == 0) continue;
      }
      outputs.count = count;
      outputs.positives = positives;
      losses_ += logistic_step(inputs, outputs, width_, rate_, upcoming_);
      upcoming_.clear();
    }
  }

  void train_skipgram(int centre, Window window, const uint32_t* noise) {
    float *rows[kStepInputs], *changes[kStepInputs];
    for (int next = window.first; next < window.last;) {
      int count = 0;
      for (; next < window.last && count < kStepInputs; ++next, ++count) {
        const int token = next + (next >= centre);
        rows[count] = token_row(token);
        changes[count] = is_frozen(job_, scratch_.words[token]) ? scratch_.rows : rows[count];
      }
      predict({rows, changes, count}, scratch_.words[centre], noise);
    }
  }

  void train_cbow(int centre, Window window, const uint32_t* noise) {
    float* const mean = scratch_.rows;
    float* const change = scratch_.rows + job_.stride;
    const float share = 1.0f / static_cast<float>(window.last - window.first);
    for_each_tile([&]<int Tile>(int column) {
      Floats sums[Tile] = {};
      for (int i = window.first; i < window.last; ++i) {
        const float* row = token_row(i + (i >= centre)) + column;
        VSM_UNROLL for (int t = 0; t < Tile; ++t) sums[t] += load(row + t * kLanes);
      }
      VSM_UNROLL for (int t = 0; t < Tile; ++t) {
        store(mean + column + t * kLanes, sums[t] * share);
        store(change + column + t * kLanes, Floats{});
      }
    });
    predict({&mean, &change, 1}, scratch_.words[centre], noise);
    for_each_tile([&]<int Tile>(int column) {
      Floats changes[Tile];
      VSM_UNROLL for (int t = 0; t < Tile; ++t) changes[t] = load(change + column + t * kLanes);
      for (int i = window.first; i < window.last; ++i) {
        const int token = i + (i >= centre);
        if (!is_frozen(job_, scratch_.words[token])) add_tile(token_row(token) + column, changes);
      }
    });
  }

  // Covers a row with as few runs of up to Tile vectors as possible.
  template <int Tile = 8, typename Body>
  VSM_INLINE void for_each_tile(const Body& body, int column = 0) const {
    for (; column + Tile * kLanes <= width_; column += Tile * kLanes) {
      body.template operator()<Tile>(column);
    }
    if constexpr (Tile > 1) {
      if (column < width_) for_each_tile<Tile - 1>(body, column);
    }
  }

  // Copies, which the compiler knows that stores to the tables cannot change.
  const Word2VecJob job_;
  const Stretch stretch_;
  const Word2VecScratch scratch_;
  const int width_;
  const int draw_size_;
  const float rate_;
  int n_kept_ = 0, n_opened_ = 0, n_closed_ = 0;
  PrefetchQueue upcoming_;
  Floats losses_ = {};
};

inline void train_stretch(const Word2VecJob& job, const Stretch& stretch,
                          const Word2VecScratch& scratch, Tally& tally) {
  StretchTrainer(job, stretch, scratch).train(tally);
}

}  // namespace vsm::VSM_LEVEL
