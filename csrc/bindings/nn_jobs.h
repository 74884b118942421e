// The jobs of nn/ as functions of a module: name(where, *arguments). Types and shapes are checked.
// Row numbers inside arrays are trusted. vsmcore/backend/nn_kernels.py makes these calls.
#pragma once

#include "bindings/nn_arguments.h"
#include "bindings/nn_convolution_jobs.h"
#include "bindings/nn_translation_jobs.h"
#include "nn/kernels.h"

namespace vsm::nn {

inline int64_t typical_size(const Bags& bags) { return bags.offsets ? bags.width / 4 : bags.width; }

inline ScoreRows score_rows(Arguments& in) {
  const auto [n, bags] = in.bags();
  const auto table = in.view("table", {-1, -1});
  const int64_t dim = table.shape[1];
  return {{n, typical_size(bags) * dim},
          bags,
          dim,
          table.data,
          in.array("bias", {table.rows()}),
          in.array("inputs", {n, dim}),
          in.array<float>("scores", {n, bags.width})};
}

inline SumRows sum_rows(Arguments& in) {
  const auto [n, bags] = in.bags();
  const auto table = in.view("table", {-1, -1});
  const int64_t dim = table.shape[1];
  return {{n, typical_size(bags) * dim},
          bags,
          dim,
          table.data,
          in.optional("weights", {n, bags.width}),
          in.array<float>("sums", {n, dim})};
}

inline SpreadRows spread_rows(Arguments& in) {
  const auto [n, bags] = in.bags();
  const auto table = in.view<float>("table", {-1, -1});
  const int64_t dim = table.shape[1];
  return {{n, typical_size(bags) * dim},
          bags,
          dim,
          in.array("sources", {n, dim}),
          in.optional("weights", {n, bags.width}),
          table.data,
          in.optional<float>("bias", {table.rows()}),
          in.array<bool>("touched", {table.rows()})};
}

inline SoftmaxLoss softmax_loss(Arguments& in) {
  const auto [n, bags] = in.bags(false);
  return {{n, 3 * typical_size(bags)},
          bags,
          in.optional("bias", {bags.width}),
          in.array<const int32_t>("targets", {n}),
          in.array<float>("scores", {n, bags.width}),
          in.array<float>("losses", {n})};
}

inline LogisticLoss logistic_loss(Arguments& in) {
  const auto [n, bags] = in.bags();
  return {{n, 4 * typical_size(bags)},
          bags,
          in.array("signs", {bags.offsets ? -1 : bags.width}),
          in.array<float>("scores", {n, bags.width}),
          in.array<float>("losses", {n})};
}

inline DrawNoise draw_noise(Arguments& in) {
  const auto table = in.view<const uint32_t>("table", {-1, 2});
  const auto out = in.view<int32_t>("candidates", {-1, -1});
  require(table.rows() > 0, "the table is empty");
  return {{out.rows(), 16 * out.shape[1]},
          reinterpret_cast<const AliasSlot*>(table.data),
          static_cast<uint32_t>(table.rows()),
          in.number<uint64_t>(),
          in.array<const int32_t>("targets", {out.rows()}),
          out.shape[1],
          out.data};
}

inline DirectJob direct_job(Arguments& in) {
  const auto [n, bags] = in.bags(false);
  const auto starts = in.view<const int32_t>("starts", {n, -1});
  return {{n, typical_size(bags) * starts.shape[1]}, bags, starts.data, starts.shape[1]};
}

inline ScoreDirect score_direct(Arguments& in) {
  const DirectJob job = direct_job(in);
  return {job, in.array("weights", {-1, kDirectLine}),
          in.array<float>("scores", {job.rows, job.bags.width})};
}

inline SpreadDirect spread_direct(Arguments& in) {
  DirectJob job = direct_job(in);
  job.work_per_row = 0;
  const auto gradient = in.view<float>("gradient", {-1, kDirectLine});
  return {job, in.array("score gradients", {job.rows, job.bags.width}), gradient.data,
          in.array<bool>("touched", {gradient.rows()})};
}

inline CellJob cell_job(Arguments& in) {
  const auto size = in.number<int64_t>();
  const auto fresh = in.view<const bool>("fresh", {-1});
  return {{fresh.rows(), 8 * size}, size, fresh.data};
}

inline PlainCellJob plain_cell_job(Arguments& in) {
  const CellJob job = cell_job(in);
  return {job, Activation{in.number<int32_t>()}, in.array<const int32_t>("awake", {job.rows})};
}

inline CellForward cell_forward(Arguments& in) {
  const PlainCellJob job = plain_cell_job(in);
  const Extents units = {job.rows, job.size};
  return {job, in.array("input", units), in.array("recurrent", units), in.array("previous", units),
          in.array<float>("state", units)};
}

inline CellBackward cell_backward(Arguments& in) {
  const PlainCellJob job = plain_cell_job(in);
  const Extents units = {job.rows, job.size};
  return {job,
          in.array("state", units),
          in.array("from_above", units),
          in.array<float>("carried", units),
          in.array<float>("to_input", units),
          in.array<float>("to_recurrent", units)};
}

inline LstmForward lstm_forward(Arguments& in) {
  const CellJob job = cell_job(in);
  const Extents units = {job.rows, job.size}, gates = {job.rows, 4 * job.size};
  return {job,
          in.array("recurrent", gates),
          in.array("previous_memory", units),
          in.array<float>("gates", gates),
          in.array<float>("memory", units),
          in.array<float>("state", units)};
}

inline LstmBackward lstm_backward(Arguments& in) {
  const CellJob job = cell_job(in);
  const Extents units = {job.rows, job.size}, gates = {job.rows, 4 * job.size};
  return {job,
          in.array("previous_memory", units),
          in.array("memory", units),
          in.array("from_above", units),
          in.array("from_future", units),
          in.array<float>("gates", gates),
          in.array<float>("carried", units),
          in.array<float>("to_recurrent", gates)};
}

inline Dropout dropout(Arguments& in) {
  const auto input = in.view("input", {-1, -1});
  const auto rate = in.number<double>();
  require(rate >= 0 && rate < 1, "the rate must be in [0, 1)");
  return {{input.rows(), input.shape[1]},
          input.shape[1],
          in.number<uint64_t>(),
          static_cast<uint32_t>(rate * 0x1p32),
          static_cast<float>(1 / (1 - rate)),
          input.data,
          in.array<float>("output", {input.rows(), input.shape[1]})};
}

inline GradientJob gradient_job(Arguments& in) {
  const auto gradient = in.view<float>("gradient", {-1});
  const auto width = in.number<int64_t>(), n = in.number<int64_t>();
  const int64_t* const chosen = in.optional<const int64_t>("chosen", {n});
  require(width > 0 && (n - 1) * width < gradient.rows(), "the rows lie outside the gradient");
  return {{n, width}, chosen, width, gradient.rows(), gradient.data};
}

inline SumSquares sum_squares(Arguments& in) {
  const GradientJob job = gradient_job(in);
  return {job, in.array<float>("sums", {job.rows})};
}

inline Update update(Arguments& in) {
  GradientJob job = gradient_job(in);
  job.work_per_row *= 8;
  return {job,
          in.array<float>("values", {job.total}),
          in.optional<float>("means", {job.total}),
          in.optional<float>("squares", {job.total}),
          in.number<float>(),
          in.number<float>(),
          in.number<float>(),
          in.number<float>(),
          in.number<float>()};
}

// `run(job, where)` runs a job on the module's device.
template <typename Where, typename Run>
void bind_jobs(py::module_& module, const Memory& memory, const Run& run) {
  const auto bind = [&](const char* name, auto read) {
    module.def(name, [=](const Where& where, const py::args& values) {
      Arguments arguments(values, memory);
      run(read(arguments), where);
    });
  };
  bind("score_rows", score_rows);
  bind("sum_rows", sum_rows);
  bind("spread_rows", spread_rows);
  bind("softmax_loss", softmax_loss);
  bind("logistic_loss", logistic_loss);
  bind("draw_noise", draw_noise);
  bind("score_direct", score_direct);
  bind("spread_direct", spread_direct);
  bind("cell_forward", cell_forward);
  bind("cell_backward", cell_backward);
  bind("lstm_forward", lstm_forward);
  bind("lstm_backward", lstm_backward);
  bind("convolve", convolve);
  bind("convolve_to_inputs", convolve_to_inputs);
  bind("convolve_to_filters", convolve_to_filters);
  bind("pool_forward", pool_forward);
  bind("pool_backward", pool_backward);
  bind("sum_pairs", sum_pairs);
  bind("spread_pairs", spread_pairs);
  bind("margin_loss", margin_loss);
  bind("dropout", dropout);
  bind("sum_squares", sum_squares);
  bind("update", update);
}

}  // namespace vsm::nn
