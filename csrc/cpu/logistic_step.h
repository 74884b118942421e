// One gradient step of logistic regression between a few input rows and a few output rows: three
// small matrix products, held in registers.
#pragma once

#include "common/word2vec.h"
#include "cpu/logistic.h"
#include "cpu/prefetch_queue.h"
#include "cpu/simd.h"

namespace vsm::VSM_LEVEL {

constexpr int kSlots = 8;  // Scores of one input: kStepOutputs, rounded up to fill vectors.

struct StepOutputs {
  float* rows[kStepOutputs];
  float* shifts[kStepOutputs];  // Added to the scores and learned. Used only if `shifted`.
  bool shifted;
  uint32_t positives;  // Bit n is set if output n has label 1.
  int count;
};

// Input i is read from rows[i], and its change is added to changes[i].
struct StepInputs {
  float* const* rows;
  float* const* changes;
  int count;
};

// Writes the dot products of M inputs with N outputs, kSlots apart for each input.
template <int M, int N>
VSM_INLINE void score_tile(float* const* inputs, float* const* outputs, int width, float* scores) {
  Floats sums[2 * kSlots] = {};
  for (int column = 0; column < width; column += kLanes) {
    Floats input[M];
    VSM_UNROLL for (int m = 0; m < M; ++m) input[m] = load(inputs[m] + column);
    VSM_UNROLL for (int n = 0; n < N; ++n) {
      Floats output = load(outputs[n] + column);
      VSM_UNROLL for (int m = 0; m < M; ++m) sums[m * kSlots + n] += input[m] * output;
    }
  }
  VSM_UNROLL for (int slot = 0; slot < M * kSlots; slot += kLanes) {
    store(scores + slot, sum_each(sums + slot));
  }
}

// Replaces each score by rate * (label - sigmoid(score)). Returns the losses.
template <int N>
VSM_INLINE Floats scores_to_gains(float* scores, int n_inputs, const StepOutputs& outputs,
                                  float rate) {
  constexpr uint32_t kUsed = (1 << N) - 1;
  float shifts[2 * kSlots] = {};
  if (outputs.shifted) {
    for (int n = 0; n < N; ++n) shifts[n] = shifts[kSlots + n] = *outputs.shifts[n];
  }
  Floats losses = {};
  for (int slot = 0; slot < n_inputs * kSlots; slot += kLanes) {
    const int phase = slot % kSlots;
    const bool has_second = slot + kSlots < n_inputs * kSlots;
    const Ints used = lanes_of((kUsed | (has_second ? kUsed << kSlots : 0)) >> phase);
    const Ints positive = lanes_of((outputs.positives | outputs.positives << kSlots) >> phase);
    const Floats sign = positive ? splat(1.0f) : splat(-1.0f);
    Floats score = load(scores + slot);
    if (outputs.shifted) score += load(shifts + phase);
    const Logistic result = logistic(sign * score);
    store(scores + slot, result.miss * (sign * rate));
    losses += (Floats)((Ints)result.loss & used);
  }
  return losses;
}

// Changes are added to what memory holds now, so a row that occurs twice gets both.
template <int N>
VSM_INLINE void apply_gains(const float* gains, const StepInputs& inputs, float* const* outputs,
                            int width, const PrefetchQueue& upcoming) {
  for (int column = 0; column < width; column += kLanes) {
    upcoming.fetch(column);
    Floats output[N], output_change[N] = {};
    VSM_UNROLL for (int n = 0; n < N; ++n) output[n] = load(outputs[n] + column);
    for (int m = 0; m < inputs.count; ++m) {
      const Floats input = load(inputs.rows[m] + column);
      float* const target = inputs.changes[m] + column;
      Floats changed = load(target);
      VSM_UNROLL for (int n = 0; n < N; ++n) {
        const Floats gain = splat(gains[m * kSlots + n]);
        changed += gain * output[n];
        output_change[n] += gain * input;
      }
      store(target, changed);
    }
    VSM_UNROLL for (int n = 0; n < N; ++n) {
      store(outputs[n] + column, load(outputs[n] + column) + output_change[n]);
    }
  }
}

template <int N>
VSM_INLINE Floats step_with(const StepInputs& inputs, const StepOutputs& outputs, int width,
                            float rate, const PrefetchQueue& upcoming) {
  alignas(64) float gains[kStepInputs * kSlots];
  int m = 0;
  for (; m + 2 <= inputs.count; m += 2) {
    score_tile<2, N>(inputs.rows + m, outputs.rows, width, gains + m * kSlots);
  }
  if (m < inputs.count) score_tile<1, N>(inputs.rows + m, outputs.rows, width, gains + m * kSlots);
  const Floats losses = scores_to_gains<N>(gains, inputs.count, outputs, rate);
  apply_gains<N>(gains, inputs, outputs.rows, width, upcoming);
  if (outputs.shifted) {
    for (int n = 0; n < N; ++n) {
      float change = 0;
      for (m = 0; m < inputs.count; ++m) change += gains[m * kSlots + n];
      *outputs.shifts[n] += change;
    }
  }
  return losses;
}

// Returns the loss before the step, spread over the lanes. `width` is a multiple of kLanes.
template <int N = kStepOutputs>
VSM_INLINE Floats logistic_step(const StepInputs& inputs, const StepOutputs& outputs, int width,
                                float rate, const PrefetchQueue& upcoming) {
  if constexpr (N > 1) {
    if (outputs.count < N) return logistic_step<N - 1>(inputs, outputs, width, rate, upcoming);
  }
  return step_with<N>(inputs, outputs, width, rate, upcoming);
}

}  // namespace vsm::VSM_LEVEL
