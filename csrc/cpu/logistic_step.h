// One gradient step of logistic regression between a few input rows and a few output rows: three
// small matrix products, held in registers.
#pragma once

#include "common/word2vec.h"
#include "cpu/logistic.h"
#include "cpu/prefetch_queue.h"
#include "cpu/row_tiles.h"

namespace vsm::VSM_LEVEL {

constexpr int kSlots = 8;  // Scores of one input: kStepOutputs, rounded up to fill vectors.

struct StepOutputs {
  float* rows[kStepOutputs];
  float* shifts[kStepOutputs];  // Added to the scores and learned. Used only if `shifted`.
  bool shifted;
  uint32_t positives;  // Bit n is set if output n has label 1.
  int count;
};

// There are 1 to kStepInputs inputs.
struct StepInputs {
  float* const* rows;
  int count;
  float* const* changes = nullptr;  // Rows that get the inputs' changes, unless trained in place.
};

// Writes the dot products of M inputs with N outputs, kSlots apart for each input.
template <int M, int N>
VSM_INLINE void score_tile(float* const* inputs, float* const* outputs, int64_t width,
                           float* scores) {
  Floats sums[2 * kSlots] = {};
  int64_t column = 0;
  do {
    Floats input[M];
    VSM_UNROLL for (int m = 0; m < M; ++m) input[m] = load(inputs[m] + column);
    VSM_UNROLL for (int n = 0; n < N; ++n) {
      const Floats output = load_once(outputs[n] + column);
      VSM_UNROLL for (int m = 0; m < M; ++m) sums[m * kSlots + n] += input[m] * output;
    }
    column += kLanes;
  } while (column < width);
  VSM_UNROLL for (int slot = 0; slot < M * kSlots; slot += kLanes) {
    store(scores + slot, sum_each(sums + slot));
  }
}

// Replaces each score by its gain. Returns the losses.
template <int N>
VSM_INLINE Floats scores_to_gains(float* scores, int n_inputs, const StepOutputs& outputs,
                                  float rate) {
  constexpr uint32_t kUsed = (1 << N) - 1;
  const int n_slots = n_inputs * kSlots;
  if (outputs.shifted) {
    float shifts[2 * kSlots] = {};
    for (int n = 0; n < N; ++n) shifts[n] = shifts[kSlots + n] = *outputs.shifts[n];
    for (int slot = 0; slot < n_slots; slot += kLanes) {
      store(scores + slot, load(scores + slot) + load(shifts + slot % kSlots));
    }
  }
  const uint32_t positives = outputs.positives | outputs.positives << kSlots;
  Floats losses = {};
  int slot = 0;
  for (; slot + kLanes <= n_slots; slot += kLanes) {
    const int phase = kLanes < kSlots ? slot % kSlots : 0;
    const uint32_t used = (kUsed | kUsed << kSlots) >> phase;
    store(scores + slot, gains_for(load(scores + slot), positives >> phase, used, rate, losses));
  }
  if (kLanes > kSlots && slot < n_slots) {
    store(scores + slot, gains_for(load(scores + slot), positives, kUsed, rate, losses));
  }
  return losses;
}

// Changes are added to what memory holds now, so a row that occurs twice gets both.
template <bool InPlace, int N, int Tile>
VSM_INLINE void apply_gains(const float* gains, const StepInputs& inputs, float* const* outputs,
                            int64_t column) {
  Floats output[N][Tile];
  Floats output_change[N][Tile] = {};
  VSM_UNROLL for (int n = 0; n < N; ++n) load_tile(tile_at(outputs[n], column), output[n]);
  int m = 0;
  do {
    float* const row = tile_at(inputs.rows[m], column);
    float* const target = InPlace ? row : tile_at(inputs.changes[m], column);
    Floats input[Tile];
    Floats changed[Tile];
    VSM_UNROLL for (int t = 0; t < Tile; ++t) {
      input[t] = load_once(row + t * kLanes);
      changed[t] = InPlace ? input[t] : load(target + t * kLanes);
    }
    VSM_UNROLL for (int n = 0; n < N; ++n) {
      const Floats gain = splat(gains[m * kSlots + n]);
      VSM_UNROLL for (int t = 0; t < Tile; ++t) {
        changed[t] += gain * output[n][t];
        output_change[n][t] += gain * input[t];
      }
    }
    store_tile(target, changed);
  } while (++m < inputs.count);
  VSM_UNROLL for (int n = 0; n < N; ++n) add_to_row(tile_at(outputs[n], column), output_change[n]);
}

template <bool InPlace, int N>
VSM_INLINE Floats step_with(const StepInputs& inputs, const StepOutputs& outputs, int64_t width,
                            float rate, const PrefetchQueue& upcoming) {
  alignas(64) float gains[kStepInputs * kSlots];
  int m = 0;
  for (; m + 2 <= inputs.count; m += 2) {
    score_tile<2, N>(inputs.rows + m, outputs.rows, width, gains + m * kSlots);
  }
  if (m < inputs.count) score_tile<1, N>(inputs.rows + m, outputs.rows, width, gains + m * kSlots);
  const Floats losses = scores_to_gains<N>(gains, inputs.count, outputs, rate);
  for_each_tile<kRegisters / 16>(width, [&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
    upcoming.fetch<Tile>(column);
    apply_gains<InPlace, N, Tile>(gains, inputs, outputs.rows, column);
  });
  if (outputs.shifted) {
    for (int n = 0; n < N; ++n) {
      float change = 0;
      for (m = 0; m < inputs.count; ++m) change += gains[m * kSlots + n];
      *outputs.shifts[n] += change;
    }
  }
  return losses;
}

template <bool InPlace, int N>
VSM_INLINE Floats step_with_up_to(const StepInputs& inputs, const StepOutputs& outputs,
                                  int64_t width, float rate, const PrefetchQueue& upcoming) {
  if constexpr (N > 1) {
    if (__builtin_expect(outputs.count < N, 0)) {
      return step_with_up_to<InPlace, N - 1>(inputs, outputs, width, rate, upcoming);
    }
  }
  return step_with<InPlace, N>(inputs, outputs, width, rate, upcoming);
}

// Adds the loss before the step to `losses`, spread over the lanes. `width` is a multiple of
// kLanes. It holds a step for each number of outputs, which is too much code to repeat in every
// trainer.
template <bool InPlace>
VSM_OUTLINED void logistic_step(const StepInputs inputs, const StepOutputs& outputs, int64_t width,
                                float rate, const PrefetchQueue& upcoming, Floats& losses) {
  losses += step_with_up_to<InPlace, kStepOutputs>(inputs, outputs, width, rate, upcoming);
}

}  // namespace vsm::VSM_LEVEL
