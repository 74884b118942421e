// The arguments of the jobs of nn/bags.h and nn/summed_rows.h.
#pragma once

#include "bindings/nn/arguments.h"
#include "nn/bags.h"
#include "nn/summed_rows.h"

namespace vsm::nn {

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

inline SumMarkedRows sum_marked_rows(Arguments& in) {
  const auto [n, bags] = in.bags();
  const auto table = in.view("table", {-1, -1});
  const int64_t dim = table.shape[1];
  return {{n, dim},   bags,
          dim,        in.array<const bool>("marks", {n}),
          table.data, in.array<float>("sums", {n, dim})};
}

inline MoveMarkedRows move_marked_rows(Arguments& in) {
  const auto [n, bags] = in.bags();
  const auto table = in.view<float>("table", {-1, -1});
  const int64_t dim = table.shape[1];
  bool* const marks = in.array<bool>("marks", {n});
  float* const sources = in.array<float>("sources", {n, dim});
  bool* const touched = in.array<bool>("touched", {table.rows()});
  return {{{n, dim}, bags, dim, sources, nullptr, table.data, nullptr, touched}, marks, sources};
}

template <typename Bind>
void bind_bags_jobs(const Bind& bind) {
  bind("score_rows", score_rows);
  bind("sum_rows", sum_rows);
  bind("spread_rows", spread_rows);
  bind("sum_marked_rows", sum_marked_rows);
  bind("move_marked_rows", move_marked_rows);
}

}  // namespace vsm::nn
