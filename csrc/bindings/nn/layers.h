// The arguments of the jobs of nn/dropout.h and nn/matmul.h.
#pragma once

#include "bindings/nn/arguments.h"
#include "nn/dropout.h"
#include "nn/matmul.h"

namespace vsm::nn {

inline Dropout dropout(Arguments& in) {
  const DropoutMask mask = in.dropout_mask();
  const auto output = in.view<float>("output", {-1, -1});
  const int64_t n = output.rows(), size = output.shape[1];
  const int32_t* const ids = in.optional<const int32_t>("ids", {n});
  const int64_t n_inputs = ids || n == 0 ? -1 : n;  // An empty array of CuPy's is null too.
  return {{{n, 2 * size}, size, mask}, ids, in.array("input", {n_inputs, size}), output.data};
}

inline SpreadDropout spread_dropout(Arguments& in) {
  const DropoutMask mask = in.dropout_mask();
  const auto gradient = in.view("gradient", {-1, -1});
  const int64_t n = gradient.rows(), size = gradient.shape[1];
  const int32_t* const ids = in.array<const int32_t>("ids", {n});
  const auto table = in.view<float>("table", {-1, size});
  bool* const touched = in.array<bool>("touched", {table.rows()});
  return {{{n, 2 * size}, size, mask}, ids, gradient.data, table.data, touched};
}

inline AddColumnSums add_column_sums(Arguments& in) {
  const auto values = in.view("values", {-1, -1});
  return {values.rows(), values.shape[1], values.data, in.array<float>("sums", {values.shape[1]})};
}

template <typename Bind>
void bind_layers_jobs(const Bind& bind) {
  bind("dropout", dropout);
  bind("spread_dropout", spread_dropout);
  bind("add_column_sums", add_column_sums);
}

}  // namespace vsm::nn
