// Running a job that is written once for both devices: see nn/job.h.
#pragma once

#include "cuda/nn/jobs.h"
#include "cuda/team.cuh"

namespace vsm::cuda {

constexpr int kWarpsPerBlock = 8, kThreadsPerBlock = kWarpsPerBlock * kWarp;

// Asking for only one resident block keeps the compiler from spilling registers to fit more.
template <typename Job, int Warps>
__global__ void __launch_bounds__(kThreadsPerBlock, 1) run_rows(const __grid_constant__ Job job) {
  const int64_t row = warp_in_grid() / Warps;
  if (row < job.rows) job.run(row, Team<Warps>());
}

// A warp for each row.
template <typename Job>
void run_by_rows(const Job& job, const Queue& queue) {
  launch(run_rows<Job, 1>, {groups_of(kWarpsPerBlock, job.rows), kThreadsPerBlock}, queue, job);
}

// A block for each row.
template <typename Job>
void run_by_long_rows(const Job& job, const Queue& queue) {
  const Grid grid = {job.rows, kThreadsPerBlock, kWarpsPerBlock * sizeof(float)};
  launch(run_rows<Job, kWarpsPerBlock>, grid, queue, job);
}

}  // namespace vsm::cuda
