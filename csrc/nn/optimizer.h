// Passes over a gradient: all of it, or only the rows that a batch touched.
#pragma once

#include "nn/job.h"

namespace vsm::nn {

// Row i is row chosen[i] of a table. Without `chosen`, the rows are even cuts of a flat array.
struct GradientJob : Job {
  const int64_t* chosen;
  int64_t width, total;
  float* gradient;

  VSM_BODY int64_t start_of(int64_t i) const { return (chosen ? chosen[i] : i) * width; }
  VSM_BODY int64_t size_at(int64_t start) const {
    return total - start < width ? total - start : width;
  }
};

struct SumSquares : GradientJob {
  float* sums;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const float* const row = gradient + start_of(i);
    typename Team::Value squares = {};
    team.each(size_at(start_of(i)), [&](auto at) { squares += at.load(row) * at.load(row); });
    const float sum = team.sum(squares);
    team.once([&] { sums[i] = sum; });
  }
};

// SGD without `squares`, AdaGrad without `means`, and Adam with both. It clears the gradient.
struct Update : GradientJob {
  float *values, *means, *squares;
  float scale, rate, epsilon, mean_decay, square_decay;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    using Value = typename Team::Value;
    const int64_t row = start_of(i);
    if (chosen && i + 2 < rows) {
      const int64_t ahead = start_of(i + 2);
      team.prefetch(values + ahead, width), team.prefetch(gradient + ahead, width);
      if (means) team.prefetch(means + ahead, width);
      if (squares) team.prefetch(squares + ahead, width);
    }
    // Averages that fade away would end as denormals, which some processors take long over.
    const auto flushed = [](Value x) { return magnitude(x) < 1e-30f ? Value{} : x; };
    team.each(size_at(row), [&](auto at) {
      Value step = scale * at.load(gradient + row);
      at.store(gradient + row, Value{});
      if (squares) {
        Value square = at.load(squares + row);
        if (means) {
          square = flushed(square_decay * square + (1 - square_decay) * step * step);
          step = flushed(mean_decay * at.load(means + row) + (1 - mean_decay) * step);
          at.store(means + row, step);
        } else {
          square += step * step;
        }
        at.store(squares + row, square);
        step /= team.sqrt(square) + epsilon;
      }
      at.store(values + row, at.load(values + row) - rate * step);
    });
  }
};

}  // namespace vsm::nn
