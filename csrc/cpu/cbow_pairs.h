// CBOW with noise words, two windows at a time.
//
// One CBOW window is too little work to fill a core: much of its time goes in waiting for the
// sigmoid, and the next window needs its result. So each step takes one window from either half of
// the stretch. The two are far apart, and rarely share a word. They do share their negatives, whose
// rows are then read and written half as often.
#pragma once

#include "cpu/cbow_context.h"
#include "cpu/logistic.h"

namespace vsm::VSM_LEVEL {

// A step covers each window's target, or neither, and up to this many negatives.
constexpr int kPairNegatives = kStepOutputs - 1;

// The widest rows, in vectors, for which both means and both changes stay in registers.
constexpr int kMostPairVectors = kRegisters / 4;

// `Vectors` is the width of a row, for jobs with one step a pair. With 0, it takes any job.
template <int Vectors>
class CbowPairTrainer {
 public:
  VSM_INLINE explicit CbowPairTrainer(const Examples& examples)
      : examples_(examples), job_(examples.job), n_pairs_((examples.n_tokens + 1) / 2) {}

  VSM_INLINE void train(Tally& tally) {
    // Counted in pairs, so that a noise word meets about as many windows as it would singly.
    const int32_t noise_uses = (job_.noise_uses + 1) / 2;
    examples_.find_input_rows();
    draw_size_ = examples_.find_output_rows(n_pairs_, noise_uses);
    prefetch_first_pairs();
    for (int pair = 0; pair < n_pairs_; ++pair) train_pair(pair);
    tally.loss += sum_lanes(losses_);
    tally.predictions += examples_.n_tokens;
  }

 private:
  static constexpr int kPairsAhead = 3;  // How early rows are prefetched.
  static constexpr int kSlots = 8;       // A window's scores: its target's, then its negatives'.

  struct Pair {
    int centres[2];
    uint32_t windows;  // A bit for each slot of each window that is there.
    float* means[2];
    float* changes[2];
  };

  struct Step {
    float* targets[2];
    float* negatives[kPairNegatives];  // Those past `n_negatives` are scored, and not used.
    int n_negatives;
    const int32_t* places;
    const uint32_t* noise;
    uint32_t used;  // A bit for each slot.
  };

  VSM_INLINE int64_t width() const { return Vectors ? Vectors * kLanes : examples_.combined_width; }

  VSM_INLINE bool concatenates() const {
    return Vectors == 0 && job_.combine == Combine::kConcatenation;
  }

  // A row of known width is one tile.
  template <int MostVectors, typename Body>
  VSM_INLINE void for_tiles(const Body& body) const {
    if constexpr (Vectors > 0) {
      body.template operator()<Vectors>(0);
    } else {
      for_each_tile<MostVectors>(width(), body);
    }
  }

  VSM_INLINE void train_pair(int first_centre) {
    Floats registers[4 * Vectors + 1];
    float* const rows = Vectors ? reinterpret_cast<float*>(registers) : examples_.rows;
    const bool has_second = first_centre + n_pairs_ < examples_.n_tokens;
    const Pair pair = {{first_centre, has_second ? first_centre + n_pairs_ : first_centre},
                       has_second ? 0xFFFFu : 0xFFu,
                       {rows, rows + width()},
                       {rows + 2 * width(), rows + 3 * width()}};
    VSM_UNROLL for (int m = 0; m < 2; ++m) {
      if (concatenates()) {
        concatenate_context(examples_, pair.centres[m], pair.means[m]);
        continue;
      }
      for_tiles<8>([&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
        Floats mean[Tile];
        add_up_context(examples_, pair.centres[m], column, mean);
        store_tile(pair.means[m] + column, mean);
      });
    }
    train_step</*IsFirst=*/true>(pair, 0);
    if constexpr (Vectors == 0) {
      for (int next = kPairNegatives; next < job_.negatives; next += kPairNegatives) {
        train_step</*IsFirst=*/false>(pair, next);
      }
    }
    VSM_UNROLL for (int m = 0; m < 2; ++m) {
      if (concatenates()) {
        add_to_concatenated(examples_, pair.centres[m], pair.changes[m]);
        continue;
      }
      for_tiles<8>([&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
        Floats change[Tile];
        load_tile(pair.changes[m] + column, change);
        add_to_context(examples_, pair.centres[m], column, change);
      });
    }
  }

  // Only the first step of a pair has the targets.
  template <bool IsFirst>
  VSM_INLINE void train_step(const Pair& pair, int first_negative) {
    const Step step = find_step<IsFirst>(pair, first_negative);
    Floats sums[2 * kSlots] = {};
    score<IsFirst>(pair, step, sums);
    if (job_.loss == Loss::kNce) {
      for_each_shift<IsFirst>(pair, step, [&](int slot, const float& shift) VSM_INLINE_LAMBDA {
        sums[slot] += Floats{shift};
      });
    }
    alignas(64) float gains[2 * kSlots];
    constexpr uint32_t kTargets = 1 | 1 << kSlots;
    VSM_UNROLL for (int slot = 0; slot < 2 * kSlots; slot += kLanes) {
      store(gains + slot, gains_for(sum_each(sums + slot), kTargets >> slot, step.used >> slot,
                                    examples_.rate, losses_));
    }
    // The core is otherwise idle until it has the gains. Rows as wide as a concatenation would
    // stall it if they were all asked for at once.
    if (IsFirst) prefetch_inputs_for(pair);
    if (IsFirst && !concatenates()) prefetch_outputs_for(pair, 0, width());
    for_tiles<kMostPairVectors - 1>([&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
      if (IsFirst && concatenates()) prefetch_outputs_for(pair, column, Tile * kLanes);
      apply_gains<IsFirst, Tile>(pair, step, gains, column);
    });
    if (job_.loss == Loss::kNce) {
      for_each_shift<IsFirst>(
          pair, step, [&](int slot, float& shift) VSM_INLINE_LAMBDA { shift += gains[slot]; });
    }
  }

  template <bool IsFirst>
  VSM_INLINE Step find_step(const Pair& pair, int first_negative) const {
    const int64_t draw = int64_t{pair.centres[0]} * draw_size_;
    Step step;
    step.n_negatives = smaller(job_.negatives - first_negative, kPairNegatives);
    step.places = examples_.noise_places + first_negative;
    step.noise = examples_.noise + draw;
    const uint32_t slots = ((1 << step.n_negatives) - 1) << 1 | IsFirst;
    step.used = (slots | slots << kSlots) & pair.windows;
    VSM_UNROLL for (int m = 0; m < 2; ++m) step.targets[m] = examples_.target_rows[pair.centres[m]];
    VSM_UNROLL for (int n = 0; n < kPairNegatives; ++n) {
      step.negatives[n] = examples_.noise_rows[draw + step.places[n]];
      VSM_UNROLL for (int m = 0; m < 2; ++m) {
        const bool is_target = step.negatives[n] == step.targets[m];
        if (__builtin_expect(is_target, 0) && job_.loss == Loss::kNegativeSampling) {
          step.used &= ~(1 << (m * kSlots + 1 + n));
        }
      }
    }
    return step;
  }

  template <bool IsFirst>
  VSM_INLINE void score(const Pair& pair, const Step& step, Floats (&sums)[2 * kSlots]) const {
    for_tiles<1>([&]<int Tile>(int64_t start) VSM_INLINE_LAMBDA {
      VSM_UNROLL for (int t = 0; t < Tile; ++t) {
        const int64_t column = start + t * kLanes;
        const Floats means[2] = {load(pair.means[0] + column), load(pair.means[1] + column)};
        VSM_UNROLL for (int m = 0; m < 2; ++m) {
          if (IsFirst) sums[m * kSlots] += means[m] * load(step.targets[m] + column);
        }
        VSM_UNROLL for (int n = 0; n < kPairNegatives; ++n) {
          const Floats output = load_once(step.negatives[n] + column);
          VSM_UNROLL for (int m = 0; m < 2; ++m) sums[m * kSlots + 1 + n] += means[m] * output;
        }
      }
    });
  }

  // Rows are changed one after another, so a row that occurs twice gets both changes.
  template <bool IsFirst, int Tile>
  VSM_INLINE void apply_gains(const Pair& pair, const Step& step, const float* gains,
                              int64_t column) const {
    Floats means[2][Tile];
    Floats changes[2][Tile] = {};
    VSM_UNROLL for (int m = 0; m < 2; ++m) {
      load_tile(pair.means[m] + column, means[m]);
      if constexpr (IsFirst) {
        apply_gain(gains[m * kSlots], means[m], tile_at(step.targets[m], column), changes[m]);
      } else {
        load_tile(pair.changes[m] + column, changes[m]);
      }
    }
    int n = 0;
    do {
      const Floats first_gain = splat(gains[1 + n]);
      const Floats second_gain = splat(gains[kSlots + 1 + n]);
      float* const output = tile_at(step.negatives[n], column);
      VSM_UNROLL for (int t = 0; t < Tile; ++t) {
        const Floats before = load_once(output + t * kLanes);
        changes[0][t] += first_gain * before;
        changes[1][t] += second_gain * before;
        store(output + t * kLanes, before + first_gain * means[0][t] + second_gain * means[1][t]);
      }
    } while (++n < step.n_negatives);
    VSM_UNROLL for (int m = 0; m < 2; ++m) store_tile(pair.changes[m] + column, changes[m]);
  }

  // Calls body(slot, shift) with NCE's shift for each slot.
  template <bool IsFirst, typename Body>
  VSM_INLINE void for_each_shift(const Pair& pair, const Step& step, const Body& body) const {
    VSM_UNROLL for (int m = 0; m < 2; ++m) {
      if (IsFirst) body(m * kSlots, *examples_.shift_of(examples_.words[pair.centres[m]]));
    }
    VSM_UNROLL for (int n = 0; n < kPairNegatives; ++n) {
      float& shift = *examples_.shift_of(step.noise[step.places[n]]);
      VSM_UNROLL for (int m = 0; m < 2; ++m) body(m * kSlots + 1 + n, shift);
    }
  }

  VSM_INLINE void prefetch_input(int64_t token) const {
    if (job_.tags_only) return;
    const float* const row = examples_.input_rows[smaller(token, examples_.n_tokens - 1)];
    prefetch_row(row, Vectors ? width() : examples_.width);
  }

  VSM_INLINE const float* target_row(int64_t token) const {
    return examples_.target_rows[smaller(token, examples_.n_tokens - 1)];
  }

  VSM_INLINE void prefetch_inputs_for(const Pair& pair) const {
    VSM_UNROLL for (const int64_t centre : pair.centres) {
      prefetch_input(centre + kPairsAhead + job_.window);
    }
  }

  VSM_INLINE void prefetch_outputs_for(const Pair& pair, int64_t column, int64_t count) const {
    VSM_UNROLL for (const int64_t centre : pair.centres) {
      prefetch_row(target_row(centre + kPairsAhead) + column, count);
    }
    // A pair's last negatives are those that no earlier one has used.
    float* const* const noise =
        examples_.noise_rows + smaller(pair.centres[0] + kPairsAhead, n_pairs_ - 1) * draw_size_;
    for (int i = job_.negatives - draw_size_; i < job_.negatives; ++i) {
      prefetch_row(noise[examples_.noise_places[i]] + column, count);
    }
  }

  VSM_INLINE void prefetch_first_pairs() const {
    const int reach = smaller(job_.window, kStepInputs / 2);
    for (int half = 0; half < 2; ++half) {
      const int start = half * n_pairs_;
      for (int token = start < reach ? 0 : start - reach; token < start + kPairsAhead + reach;
           ++token) {
        prefetch_input(token);
      }
      for (int i = 0; i < kPairsAhead; ++i) prefetch_row(target_row(start + i), width());
    }
    if (concatenates()) return;
    const int64_t n_noise =
        smaller(kPairsAhead, n_pairs_) * draw_size_ + examples_.noise_places[job_.negatives - 1];
    for (int64_t i = 0; i < n_noise; ++i) prefetch_row(examples_.noise_rows[i], width());
  }

  const Examples& examples_;
  const Word2VecJob& job_;
  const int n_pairs_;
  int draw_size_ = 0;
  Floats losses_ = {};
};

}  // namespace vsm::VSM_LEVEL
