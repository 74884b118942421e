// Passes over several parameters at once. Of a table, only the rows that a batch touched are read.
//
// Each device finds the rows in its own way, and calls `run` for each.
#pragma once

#include "nn/job.h"

namespace vsm::nn {

// A table, or a flat array in even cuts, of which the last may be short.
struct Parameter {
  int64_t width, size;
  float *values, *gradient;
  bool* touched;           // Missing if every row always is.
  float *means, *squares;  // SGD has neither, AdaGrad no means, and Adam both.
  float scale, rate, epsilon;
  bool is_clipped;
  float keep, shrinkage;  // The L2 and L1 penalties, which reach every row. 1 and 0 for none.

  VSM_EITHER int64_t n_rows() const { return (size + width - 1) / width; }
  VSM_EITHER bool is_penalized() const { return keep != 1 || shrinkage != 0; }
  VSM_BODY int64_t size_of(int64_t row) const {
    return size - row * width < width ? size - row * width : width;
  }
};

struct ParametersJob {
  static constexpr int kMostParameters = 32;  // A kernel's arguments must fit in 4 KB.

  int count;
  Parameter parameters[kMostParameters];
};

// Adds the squares of the clipped parameters' gradients, each times its scale, to `total`.
struct SumSquares : ParametersJob {
  double* total;

  // Returns each member's part.
  template <typename Team>
  static VSM_BODY typename Team::Value run(const Parameter& parameter, int64_t row,
                                           const Team& team) {
    typename Team::Value squares = {};
    team.each(parameter.size_of(row), [&](auto at) {
      const auto gradient = parameter.scale * at.load(parameter.gradient + row * parameter.width);
      squares += gradient * gradient;
    });
    return squares;
  }
};

// A step of the optimiser, and then the penalties. It clears the gradients and the marks.
struct Update : ParametersJob {
  const double* sum_of_squares;  // If given, gradients are scaled down to a norm of `clip`.
  float clip, mean_decay, square_decay;

  template <typename Team>
  VSM_BODY float scale_of(const Parameter& parameter, const Team& team) const {
    if (!sum_of_squares || !parameter.is_clipped) return parameter.scale;
    const float norm = team.sqrt(static_cast<float>(*sum_of_squares));
    return norm <= clip ? parameter.scale : parameter.scale * (clip / norm);
  }

  template <typename Team>
  VSM_BODY void step(const Parameter& parameter, int64_t row, float scale, const Team& team) const {
    using Value = typename Team::Value;
    const int64_t start = row * parameter.width;
    float *const values = parameter.values, *const gradient = parameter.gradient;
    float *const means = parameter.means, *const squares = parameter.squares;
    const float rate = parameter.rate, epsilon = parameter.epsilon;
    const float old_mean = mean_decay, old_square = square_decay;
    // Averages that fade away would end as denormals, which some processors take long over.
    const auto flushed = [](Value x) { return magnitude(x) < 1e-30f ? Value{} : x; };
    team.each(parameter.size_of(row), [&](auto at) {
      const Value value = at.load(values + start);
      Value change = scale * at.load(gradient + start);
      if (squares) {
        Value square = at.load(squares + start);
        if (means) {
          square = flushed(old_square * square + (1 - old_square) * change * change);
          change = flushed(old_mean * at.load(means + start) + (1 - old_mean) * change);
          at.store(means + start, change);
        } else {
          square += change * change;
        }
        at.store(squares + start, square);
        change /= team.sqrt(square) + epsilon;
      }
      at.store(gradient + start, Value{});
      at.store(values + start, value - rate * change);
    });
  }

  template <typename Team>
  static VSM_BODY void penalize(const Parameter& parameter, int64_t row, const Team& team) {
    using Value = typename Team::Value;
    float* const values = parameter.values + row * parameter.width;
    const float keep = parameter.keep, shrinkage = parameter.shrinkage;
    team.each(parameter.size_of(row), [&](auto at) {
      const Value kept = keep * at.load(values);
      const Value shrunk = kept < 0.0f ? kept + shrinkage : kept - shrinkage;
      at.store(values, magnitude(kept) <= shrinkage ? Value{} : shrunk);
    });
  }
};

}  // namespace vsm::nn
