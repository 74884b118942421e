#include "cuda/nn/rows.cuh"
#include "nn/dropout.h"
#include "nn/matmul.h"

namespace vsm::cuda {
namespace {

constexpr int kRowsPerWarp = 16;

// A warp takes 32 columns of a few rows.
__global__ void __launch_bounds__(kThreadsPerBlock)
    add_column_sums(const __grid_constant__ nn::AddColumnSums job) {
  const int64_t n_across = (job.columns + kWarp - 1) / kWarp;
  const int64_t first = warp_in_grid() / n_across * kRowsPerWarp;
  const int64_t column = warp_in_grid() % n_across * kWarp + lane();
  if (first >= job.rows || column >= job.columns) return;
  float sum = 0;
  VSM_UNROLL for (int i = 0; i < kRowsPerWarp; ++i) {
    if (first + i < job.rows) sum += job.values[(first + i) * job.columns + column];
  }
  atomicAdd(job.sums + column, sum);
}

}  // namespace

template <>
void run_job(const nn::AddColumnSums& job, const Queue& queue) {
  const int64_t n_warps = groups_of(kRowsPerWarp, job.rows) * groups_of(kWarp, job.columns);
  launch(add_column_sums, {groups_of(kWarpsPerBlock, n_warps), kThreadsPerBlock}, queue, job);
}

template <>
void run_job(const nn::Dropout& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::SpreadDropout& job, const Queue& queue) {
  run_by_rows(job, queue);
}

}  // namespace vsm::cuda
