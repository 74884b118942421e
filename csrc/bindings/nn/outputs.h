// The arguments of the jobs of nn/direct.h and nn/losses.h.
#pragma once

#include "bindings/nn/arguments.h"
#include "nn/direct.h"
#include "nn/losses.h"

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

template <typename Bind>
void bind_outputs_jobs(const Bind& bind) {
  bind("softmax_loss", softmax_loss);
  bind("logistic_loss", logistic_loss);
  bind("draw_noise", draw_noise);
  bind("score_direct", score_direct);
  bind("spread_direct", spread_direct);
}

}  // namespace vsm::nn
