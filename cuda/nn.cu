#include "cuda/nn.h"
#include "cuda/team.cuh"

namespace vsm::cuda {
namespace {

constexpr int kWarpsPerBlock = 8;
constexpr int64_t kLongRow = 1024;

// Asking for only one resident block keeps the compiler from spilling registers to fit more.
template <typename Job, int Warps>
__global__ void __launch_bounds__(kWarpsPerBlock* kWarp, 1)
    run_rows(const __grid_constant__ Job job) {
  const int64_t row = warp_in_grid() / Warps;
  if (row < job.rows) job.run(row, Team<Warps>());
}

struct Runner {
  template <typename Job>
  static void run(const Job& job, const Queue& queue) {
    constexpr int kThreads = kWarpsPerBlock * kWarp;
    if constexpr (Job::kHasLongRows) {
      if (job.bags.width >= kLongRow) {
        const Grid grid = {job.rows, kThreads, kWarpsPerBlock * sizeof(float)};
        return launch(run_rows<Job, kWarpsPerBlock>, grid, queue, job);
      }
    }
    launch(run_rows<Job, 1>, {groups_of(kWarpsPerBlock, job.rows), kThreads}, queue, job);
  }
};

}  // namespace

const nn::Kernels<Queue>& nn_kernels() {
  static const auto kernels = nn::Kernels<Queue>::of<Runner>();
  return kernels;
}

}  // namespace vsm::cuda
