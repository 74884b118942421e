// The arguments of the jobs of nn/direct.h, nn/losses.h and nn/outputs.h.
#pragma once

#include "bindings/nn/arguments.h"
#include "nn/direct.h"
#include "nn/losses.h"
#include "nn/outputs.h"

namespace vsm::nn {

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

inline DrawStratifiedNoise draw_stratified_noise(Arguments& in) {
  const auto table = in.view<const uint32_t>("table", {-1, 2});
  const auto out = in.view<int32_t>("words", {-1, -1});
  require(table.rows() > 0, "the table is empty");
  return {{out.rows(), 32 * out.shape[1]},
          reinterpret_cast<const AliasSlot*>(table.data),
          static_cast<uint32_t>(table.rows()),
          in.number<uint64_t>(),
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

// From a tuple, as `OutputArrays` in nn_kernels.py.
inline OutputJob output_job(Arguments& outer) {
  Arguments in = outer.nested();
  const auto table = in.view("table", {-1, -1});
  const auto scores = in.view<float>("scores", {-1, -1});
  const int64_t n = scores.rows(), n_units = table.rows(), dim = table.shape[1];
  OutputJob job = {};
  job.rows = n;
  job.dim = dim;
  job.n_units = n_units;
  job.width = scores.shape[1];
  job.table = table.data;
  job.scores = scores.data;
  job.has_direct = in.number<bool>();
  job.bias = in.array("bias", {n_units});
  job.hidden = in.array("hidden", {n, dim});
  job.losses = in.array<float>("losses", {n});
  job.bias_gradient = in.optional<float>("bias gradient", {n_units});
  if (!job.is_training()) return job;
  job.bias_touched = in.optional<bool>("bias touched", {(n_units + kBiasLine - 1) / kBiasLine});
  job.table_gradient = in.array<float>("table gradient", {n_units, dim});
  job.touched = in.array<bool>("touched", {n_units});
  job.to_hidden = in.array<float>("hidden gradient", {n, dim});
  return job;
}

inline Bags bags_for(const OutputJob& job, Arguments& in) {
  const auto [n, bags] = in.bags();
  require(n == job.rows && bags.width == job.width, "the bags do not fit the scores");
  return bags;
}

inline SoftmaxOutput softmax_output(Arguments& in) {
  const OutputJob job = output_job(in);
  require(job.n_units > 0 && job.width == job.n_units, "scores needs a column for each unit");
  return {job, in.array<const int32_t>("targets", {job.rows})};
}

inline LogisticOutput logistic_output(Arguments& in) {
  const OutputJob job = output_job(in);
  const Bags bags = bags_for(job, in);
  return {job, bags, in.array("signs", {bags.offsets ? -1 : bags.width})};
}

inline GroupedOutput grouped_output(Arguments& in) {
  const OutputJob job = output_job(in);
  const Bags bags = bags_for(job, in);
  require(bags.offsets != nullptr, "the bags must be ragged");
  return {job, bags, in.number<int64_t>()};
}

inline ClassOutput class_output(Arguments& in) {
  const GroupedOutput job = grouped_output(in);
  return {job, in.array<const int32_t>("targets", {job.rows}),
          in.array<const int32_t>("places", {job.n_units})};
}

inline NoiseOutput noise_output(Arguments& in) { return {grouped_output(in)}; }

template <typename Bind>
void bind_outputs_jobs(const Bind& bind) {
  bind("softmax_loss", softmax_loss);
  bind("logistic_loss", logistic_loss);
  bind("draw_noise", draw_noise);
  bind("draw_stratified_noise", draw_stratified_noise);
  bind("score_direct", score_direct);
  bind("spread_direct", spread_direct);
  bind("softmax_output", softmax_output);
  bind("logistic_output", logistic_output);
  bind("class_output", class_output);
  bind("noise_output", noise_output);
}

}  // namespace vsm::nn
