// The arguments of the jobs of nn/matching.h and nn/word_sums.h.
#pragma once

#include "bindings/nn/arguments.h"
#include "nn/matching.h"
#include "nn/word_sums.h"

namespace vsm::nn {

inline UnitRows unit_rows(Arguments& in) {
  const auto inputs = in.view("inputs", {-1, -1});
  const int64_t dim = inputs.shape[1];
  return {{inputs.rows(), 2 * dim},
          dim,
          inputs.data,
          in.array<float>("units", inputs.shape),
          in.array<float>("factors", {inputs.rows()})};
}

inline UnitRowsGradient unit_rows_gradient(Arguments& in) {
  const auto units = in.view("units", {-1, -1});
  const int64_t dim = units.shape[1];
  return {{units.rows(), 3 * dim},
          dim,
          units.data,
          in.array("factors", {units.rows()}),
          in.array("to_units", units.shape),
          in.array<float>("to_inputs", units.shape)};
}

inline ExponentiateCosines exponentiate_cosines(Arguments& in) {
  const auto scale = in.number<float>();
  require(scale > 0 && scale <= ExponentiateCosines::kLargestScale, "the scale is out of range");
  const auto row_sums = in.view<float>("row_sums", {-1});
  const int64_t n = row_sums.rows();
  return {{n, 4 * n}, scale, in.array<float>("cosines", {n, n}), row_sums.data};
}

inline MatchingLoss matching_loss(Arguments& in) {
  const auto scale = in.number<float>();
  const auto row_sums = in.view("row_sums", {-1});
  const int64_t n = row_sums.rows();
  return {{n, 2 * n},
          scale,
          in.array<float>("powers", {n, n}),
          row_sums.data,
          in.array("column_sums", {n}),
          in.array<float>("losses", {n})};
}

inline WeighMarkedRows weigh_marked_rows(Arguments& in) {
  const auto table = in.view<float>("table", {-1, -1});
  const int64_t n = table.rows(), dim = table.shape[1];
  return {{n, dim / 8 + 1},
          dim,
          table.data,
          in.array<const bool>("marks", {n}),
          in.array("log_weights", {n})};
}

inline WeighMarkedGradient weigh_marked_gradient(Arguments& in) {
  const WeighMarkedRows job = weigh_marked_rows(in);
  return {job, in.array<float>("gradient", {job.rows, job.dim}),
          in.array<float>("to_log_weights", {job.rows})};
}

inline SumWords sum_words(Arguments& in) {
  const auto [n, bags] = in.bags();
  const auto table = in.view("table", {-1, -1});
  const int64_t dim = table.shape[1];
  return {{n, (typical_size(bags) + 1) * dim},
          bags,
          dim,
          table.rows(),
          table.data,
          in.optional("unseen", {-1, dim}),
          in.number<bool>(),
          in.array<float>("sums", {n, dim})};
}

template <typename Bind>
void bind_matching_jobs(const Bind& bind) {
  bind("unit_rows", unit_rows);
  bind("unit_rows_gradient", unit_rows_gradient);
  bind("exponentiate_cosines", exponentiate_cosines);
  bind("matching_loss", matching_loss);
  bind("weigh_marked_rows", weigh_marked_rows);
  bind("weigh_marked_gradient", weigh_marked_gradient);
  bind("sum_words", sum_words);
}

}  // namespace vsm::nn
