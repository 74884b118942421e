// One step of descent on one text, at one SIMD level.
#pragma once

#include "cpu/logistic.h"
#include "linear/row_sums.h"

namespace vsm::VSM_LEVEL {

VSM_INLINE float* row_in(const linear::TrainedRows& rows, uint32_t id) {
  float* const start = id < rows.n_hot ? rows.hot : rows.shared;
  return start + size_t{id < rows.n_hot ? id : id - rows.n_hot} * rows.stride;
}

VSM_INLINE void write_mean(const linear::TrainedRows rows, const linear::Example& example,
                           float* mean) {
  const uint32_t* const ids = example.inputs;
  const size_t count = example.n_inputs;
  const size_t last = count + example.n_upcoming - 1;
  // Rows are fetched only as far as the second cache, which has room for more requests.
  const size_t ahead = 3 * rows_ahead(rows.stride * 4);
  in_runs(rows.stride / kLanes, [&](auto n, int first) VSM_INLINE_LAMBDA {
    constexpr int kCount = decltype(n)::kValue;
    Floats sums[kCount] = {};
    for (size_t at = 0; at < count; ++at) {
      const float* const row = row_in(rows, ids[at]) + first * kLanes;
      const float* const later = row_in(rows, ids[at + ahead < last ? at + ahead : last]);
      for (int i = 0; i < kCount; ++i) {
        if (i * kLanes % kFloatsPerLine == 0)
          __builtin_prefetch(later + (first + i) * kLanes, 0, 2);
        sums[i] += load(row + i * kLanes);
      }
    }
    for (int i = 0; i < kCount; ++i) store(mean + (first + i) * kLanes, sums[i] * (1.0f / count));
  });
}

// Adds rate_at(i) times `vector` to row ids[i], for each i.
template <typename RateAt>
VSM_INLINE void add_to_rows(const linear::TrainedRows rows, const uint32_t* ids, size_t count,
                            const float* vector, const RateAt& rate_at) {
  in_runs(rows.stride / kLanes, [&](auto n, int first) VSM_INLINE_LAMBDA {
    constexpr int kCount = decltype(n)::kValue;
    Floats values[kCount];
    for (int i = 0; i < kCount; ++i) values[i] = load(vector + (first + i) * kLanes);
    for (size_t at = 0; at < count; ++at) {
      float* const row = row_in(rows, ids[at]) + first * kLanes;
      const float rate = rate_at(at);
      for (int i = 0; i < kCount; ++i)
        store(row + i * kLanes, load(row + i * kLanes) + rate * values[i]);
    }
  });
}

// Writes the sum of weights[i] times row ids[i].
VSM_INLINE void write_weighted_sum(const linear::TrainedRows rows, const uint32_t* ids,
                                   size_t count, const float* weights, float* sum) {
  in_runs(rows.stride / kLanes, [&](auto n, int first) VSM_INLINE_LAMBDA {
    constexpr int kCount = decltype(n)::kValue;
    Floats sums[kCount] = {};
    for (size_t at = 0; at < count; ++at) {
      const float* const row = row_in(rows, ids[at]) + first * kLanes;
      for (int i = 0; i < kCount; ++i) sums[i] += weights[at] * load(row + i * kLanes);
    }
    for (int i = 0; i < kCount; ++i) store(sum + (first + i) * kLanes, sums[i]);
  });
}

// All ones in each lane of the vector at `first` that lies before `count`.
VSM_INLINE Ints lanes_before(size_t count, size_t first) {
  return lanes_of(count - first >= kLanes ? ~0u : (1u << (count - first)) - 1);
}

// This and the next replace each score by its target less its probability, and return the loss.
VSM_INLINE float softmax_errors(float* scores, const float* targets, size_t count) {
  float highest = scores[0];
  for (size_t i = 1; i < count; ++i) highest = scores[i] > highest ? scores[i] : highest;
  Floats totals = {}, losses = {};
  for (size_t at = 0; at < count; at += kLanes) {
    const Ints is_used = lanes_before(count, at);
    const Floats below = (Floats)((Ints)(highest - load(scores + at)) & is_used);
    const Floats powers = (Floats)((Ints)exp_negative(below) & is_used);
    losses += load(targets + at) * below;
    totals += powers;
    store(scores + at, powers);
  }
  const float total = sum_lanes(totals);
  for (size_t at = 0; at < count; at += kLanes) {
    store(scores + at, load(targets + at) - load(scores + at) * (1 / total));
  }
  return sum_lanes(losses) + __builtin_logf(total);
}

VSM_INLINE float logistic_errors(float* scores, const float* targets, size_t count) {
  Floats losses = {};
  for (size_t at = 0; at < count; at += kLanes) {
    const Floats signs = 2.0f * load(targets + at) - 1.0f;
    const Logistic result = logistic(signs * load(scores + at));
    losses += (Floats)((Ints)result.loss & lanes_before(count, at));
    store(scores + at, signs * result.miss);
  }
  return sum_lanes(losses);
}

inline float train_example(const linear::TrainedRows& input, const linear::TrainedRows& output,
                           const linear::Example& example, float* scratch) {
  const int32_t stride = input.stride;
  float* const mean = scratch;
  float* const gradient = scratch + stride;
  float* const errors = scratch + 2 * stride;
  const uint32_t* const outputs = example.outputs;
  const size_t n_outputs = example.n_outputs;

  write_mean(input, example, mean);
  multiply_each([&](size_t i) { return row_in(output, outputs[i]); }, n_outputs, stride, mean,
                errors);
  for (size_t at = 0; at < n_outputs; at += kLanes) {
    store(errors + at,
          example.score_scale * load(errors + at) - example.margin * load(example.targets + at));
  }
  const float loss = example.is_softmax ? softmax_errors(errors, example.targets, n_outputs)
                                        : logistic_errors(errors, example.targets, n_outputs);
  write_weighted_sum(output, outputs, n_outputs, errors, gradient);

  if (float rate = example.output_rate; rate > 0) {
    if (example.is_normalized) {
      float square;
      multiply_rows(mean, 1, stride, mean, &square);
      rate /= 1 + square;
    }
    add_to_rows(output, outputs, n_outputs, mean, [=](size_t i) { return rate * errors[i]; });
  }
  const float rate = example.input_rate;
  if (const float* const factors = example.input_rates) {
    add_to_rows(input, example.inputs, example.n_inputs, gradient,
                [=](size_t i) { return rate * factors[i]; });
  } else {
    add_to_rows(input, example.inputs, example.n_inputs, gradient, [=](size_t) { return rate; });
  }
  return loss;
}

}  // namespace vsm::VSM_LEVEL
