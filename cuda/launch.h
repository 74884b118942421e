// Starting kernels, and what to do when CUDA says no.
#pragma once

#include <cuda_runtime.h>
#include <stdint.h>

#include <stdexcept>
#include <string>

namespace vsm::cuda {

constexpr int kWarp = 32;
constexpr size_t kMostSharedBytes = 48 << 10;  // That every card gives a block without being asked.

// Where a kernel runs: CuPy's current stream on the device that holds the arrays.
struct Queue {
  int device;
  cudaStream_t stream;
};

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next call would report it again.
  throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

constexpr int64_t groups_of(int64_t size, int64_t count) { return (count + size - 1) / size; }

struct Grid {
  int64_t blocks;
  int threads;
  size_t shared_bytes = 0;
};

// Returns once the kernel is queued. A grid of no blocks does nothing.
template <typename... Arguments>
void launch(void (*kernel)(Arguments...), const Grid& grid, const Queue& queue,
            const Arguments&... arguments) {
  if (grid.blocks == 0) return;
  if (grid.blocks > INT32_MAX) throw std::length_error("too many blocks for one launch");
  check(cudaSetDevice(queue.device));
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = queue.stream;
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

// How many blocks of this shape the device runs at once.
template <typename Kernel>
int resident_blocks(Kernel kernel, int threads, size_t shared_bytes, int device) {
  int per_processor, processors;
  check(cudaSetDevice(device));
  check(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_processor, kernel, threads, shared_bytes));
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device));
  return per_processor * processors;
}

}  // namespace vsm::cuda
