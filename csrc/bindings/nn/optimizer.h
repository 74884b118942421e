// The arguments of the jobs of nn/optimizer.h.
#pragma once

#include "bindings/nn/arguments.h"
#include "nn/optimizer.h"

namespace vsm::nn {

inline Parameter parameter_from(Arguments in) {
  const auto width = in.number<int64_t>();
  require(width > 0, "the width must be positive");
  const auto values = in.view<float>("values", {-1});
  const int64_t size = values.rows();
  return {.width = width,
          .size = size,
          .values = values.data,
          .gradient = in.array<float>("gradient", {size}),
          .touched = in.optional<bool>("touched", {(size + width - 1) / width}),
          .means = in.optional<float>("means", {size}),
          .squares = in.optional<float>("squares", {size}),
          .scale = in.number<float>(),
          .rate = in.number<float>(),
          .epsilon = in.number<float>(),
          .is_clipped = in.number<bool>(),
          .keep = in.number<float>(),
          .shrinkage = in.number<float>()};
}

inline ParametersJob parameters_job(Arguments& in) {
  Arguments all = in.nested();
  require(all.size() <= ParametersJob::kMostParameters, "too many parameters for one call");
  ParametersJob job = {static_cast<int>(all.size()), {}};
  for (int i = 0; i < job.count; ++i) job.parameters[i] = parameter_from(all.nested());
  return job;
}

inline SumSquares sum_squares(Arguments& in) {
  return {parameters_job(in), in.array<double>("total", {1})};
}

inline Update update(Arguments& in) {
  return {parameters_job(in), in.optional<const double>("sum_of_squares", {1}), in.number<float>(),
          in.number<float>(), in.number<float>()};
}

template <typename Bind>
void bind_optimizer_jobs(const Bind& bind) {
  bind("sum_squares", sum_squares);
  bind("update", update);
}

}  // namespace vsm::nn
