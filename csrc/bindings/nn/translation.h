// The arguments of the jobs of nn/translation.h.
#pragma once

#include "bindings/nn/arguments.h"
#include "nn/translation.h"

namespace vsm::nn {

inline std::pair<PairsJob, int64_t> pairs_job(Arguments& in) {
  const auto [n, bags] = in.bags();
  const auto table = in.view("table", {-1, -1});
  return {{{n, bags.width * table.shape[1]}, bags, table.shape[1], table.data}, table.rows()};
}

inline SumPairs sum_pairs(Arguments& in) {
  const PairsJob job = pairs_job(in).first;
  return {job, in.array<float>("sums", {job.rows, job.dim})};
}

// Every CPU thread would compute every pair, so this counts as no work to share.
inline SpreadPairs spread_pairs(Arguments& in) {
  auto [job, n_words] = pairs_job(in);
  job.work_per_row = 1;
  return {job, in.array("from_sums", {job.rows, job.dim}),
          in.array<float>("to_table", {n_words, job.dim}), in.array<bool>("touched", {n_words})};
}

inline MarginLoss margin_loss(Arguments& in) {
  const auto n_noise = in.number<int64_t>();
  const auto margin = in.number<float>();
  const auto left = in.view("left", {-1, -1});
  return {{left.rows(), 1},
          left.shape[1],
          std::min(n_noise, left.rows() - 1),
          margin,
          left.data,
          in.array("right", left.shape),
          in.array<float>("to_left", left.shape),
          in.array<float>("to_right", left.shape),
          in.array<float>("losses", {left.rows()})};
}

template <typename Bind>
void bind_translation_jobs(const Bind& bind) {
  bind("sum_pairs", sum_pairs);
  bind("spread_pairs", spread_pairs);
  bind("margin_loss", margin_loss);
}

}  // namespace vsm::nn
