// The arguments of the jobs of nn/cells.h and nn/lstm.h.
#pragma once

#include "bindings/nn/arguments.h"
#include "nn/cells.h"
#include "nn/lstm.h"

namespace vsm::nn {

inline CellJob cell_job(Arguments& in) {
  const auto size = in.number<int64_t>();
  const auto positions = in.view<const int32_t>("positions", {-1});
  const Activation activation{in.number<int32_t>()};
  const auto n_active = in.view<const int32_t>("n_active", {-1});
  require(n_active.rows() > 0, "there must be a phase");
  return {{positions.rows(), 8 * size},
          size,
          positions.data,
          activation,
          n_active.data,
          n_active.rows()};
}

inline CellForward cell_forward(Arguments& in) {
  const CellJob job = cell_job(in);
  const Extents units = {job.rows, job.size};
  return {job, in.array("input", units), in.array("recurrent", units), in.array("previous", units),
          in.array<float>("state", units)};
}

inline CellBackward cell_backward(Arguments& in) {
  const CellJob job = cell_job(in);
  const Extents units = {job.rows, job.size};
  return {job,
          in.array("state", units),
          in.array("from_above", units),
          in.array<float>("carried", units),
          in.array<float>("to_input", units),
          in.array<float>("to_recurrent", units)};
}

inline LstmJob lstm_job(Arguments& in) {
  const auto positions = in.view<const int32_t>("positions", {-1, -1});
  const auto weights = in.view("weights", {-1, -1});
  const int64_t n_sequences = positions.shape[1], size = weights.rows();
  require(weights.shape[1] == 4 * size, "weights has the wrong shape");
  return {positions.rows(), n_sequences,  size,
          positions.data,   weights.data, in.optional("first_memory", {n_sequences, size})};
}

inline LstmForward lstm_forward(Arguments& in) {
  const LstmJob job = lstm_job(in);
  const Extents units = {job.n_steps * job.n_sequences, job.size};
  return {job,
          in.optional("first_state", {job.n_sequences, job.size}),
          in.array<float>("gates", {units[0], 4 * job.size}),
          in.array<float>("memories", units),
          in.array<float>("states", units),
          in.array<float>("previous_states", units)};
}

inline LstmBackward lstm_backward(Arguments& in) {
  const LstmJob job = lstm_job(in);
  const Extents units = {job.n_steps * job.n_sequences, job.size};
  return {job,
          in.array("memories", units),
          in.array("from_above", units),
          in.array<float>("gates", {units[0], 4 * job.size}),
          in.array<float>("carried", {job.n_sequences, job.size}),
          in.array<float>("transposed", {4 * job.size, job.size})};
}

template <typename Bind>
void bind_recurrent_jobs(const Bind& bind) {
  bind("cell_forward", cell_forward);
  bind("cell_backward", cell_backward);
  bind("lstm_forward", lstm_forward);
  bind("lstm_backward", lstm_backward);
}

}  // namespace vsm::nn
