// One launch for all the parameters. A warp tests the marks of 32 rows at once. Its rows lie far
// apart, since neighbours, such as the frequent words, are often touched together.
#include <algorithm>

#include "cuda/nn/rows.cuh"
#include "nn/optimizer.h"

namespace vsm::cuda {
namespace {

using nn::Parameter;

// Where each parameter's warps start, and where the last end.
struct WarpOffsets {
  int64_t at[nn::ParametersJob::kMostParameters + 1];
};

WarpOffsets warps_for(const nn::ParametersJob& job) {
  constexpr int64_t kEnoughWarps = 8192;
  WarpOffsets offsets = {};
  for (int i = 0; i < job.count; ++i) {
    const int64_t n_rows = job.parameters[i].n_rows();
    const int64_t n_warps = std::max(std::min(n_rows, kEnoughWarps), groups_of(kWarp, n_rows));
    offsets.at[i + 1] = offsets.at[i] + n_warps;
  }
  return offsets;
}

// A warp's rows of one parameter, with a bit for each.
struct WarpRows {
  int parameter = 0;
  int64_t first, spacing;
  unsigned all, touched;

  VSM_DEVICE WarpRows(const nn::ParametersJob& job, const WarpOffsets& offsets) {
    while (warp_in_grid() >= offsets.at[parameter + 1]) ++parameter;
    first = warp_in_grid() - offsets.at[parameter];
    spacing = offsets.at[parameter + 1] - offsets.at[parameter];
    const bool* const marks = job.parameters[parameter].touched;
    const bool is_row = row(lane()) < job.parameters[parameter].n_rows();
    all = __ballot_sync(kAllLanes, is_row);
    touched = __ballot_sync(kAllLanes, is_row && (!marks || marks[row(lane())]));
  }

  VSM_DEVICE int64_t row(int bit) const { return first + bit * spacing; }
};

__global__ void __launch_bounds__(kThreadsPerBlock)
    sum_squares(const __grid_constant__ nn::SumSquares job,
                const __grid_constant__ WarpOffsets offsets) {
  float squares = 0;
  if (warp_in_grid() < offsets.at[job.count]) {
    const WarpRows rows(job, offsets);
    const Parameter& parameter = job.parameters[rows.parameter];
    for (unsigned bits = parameter.is_clipped ? rows.touched : 0; bits; bits &= bits - 1) {
      squares += job.run(parameter, rows.row(nn::lowest_bit(bits)), Team<1>());
    }
  }
  const float total = Team<kWarpsPerBlock>::sum(squares);
  if (threadIdx.x == 0 && total != 0) atomicAdd(job.total, static_cast<double>(total));
}

__global__ void __launch_bounds__(kThreadsPerBlock)
    update(const __grid_constant__ nn::Update job, const __grid_constant__ WarpOffsets offsets) {
  if (warp_in_grid() >= offsets.at[job.count]) return;
  const WarpRows rows(job, offsets);
  const Parameter& parameter = job.parameters[rows.parameter];
  const float scale = job.scale_of(parameter, Team<1>());
  if (parameter.touched && rows.touched >> lane() & 1) parameter.touched[rows.row(lane())] = false;
  for (unsigned bits = rows.touched; bits; bits &= bits - 1) {
    job.step(parameter, rows.row(nn::lowest_bit(bits)), scale, Team<1>());
  }
  for (unsigned bits = parameter.is_penalized() ? rows.all : 0; bits; bits &= bits - 1) {
    job.penalize(parameter, rows.row(nn::lowest_bit(bits)), Team<1>());
  }
}

}  // namespace

template <>
void run_job(const nn::SumSquares& job, const Queue& queue) {
  const WarpOffsets offsets = warps_for(job);
  const int64_t blocks = groups_of(kWarpsPerBlock, offsets.at[job.count]);
  launch(sum_squares, {blocks, kThreadsPerBlock, kWarpsPerBlock * sizeof(float)}, queue, job,
         offsets);
}

template <>
void run_job(const nn::Update& job, const Queue& queue) {
  const WarpOffsets offsets = warps_for(job);
  const int64_t blocks = groups_of(kWarpsPerBlock, offsets.at[job.count]);
  launch(update, {blocks, kThreadsPerBlock}, queue, job, offsets);
}

}  // namespace vsm::cuda
