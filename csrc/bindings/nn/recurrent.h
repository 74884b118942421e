// The arguments of the jobs of nn/cells.h.
#pragma once

#include "bindings/nn/arguments.h"
#include "nn/cells.h"

namespace vsm::nn {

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

template <typename Bind>
void bind_recurrent_jobs(const Bind& bind) {
  bind("cell_forward", cell_forward);
  bind("cell_backward", cell_backward);
  bind("lstm_forward", lstm_forward);
  bind("lstm_backward", lstm_backward);
}

}  // namespace vsm::nn
