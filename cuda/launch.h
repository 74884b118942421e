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

// Makes a device current until the end of the scope. The thread's current device is shared with
// CuPy and PyTorch, so nothing else here may call cudaSetDevice.
class DeviceGuard {
 public:
  explicit DeviceGuard(int device) : device_(device) {
    check(cudaGetDevice(&previous_));
    check(cudaSetDevice(device_));
  }
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;
  ~DeviceGuard() {
    if (previous_ != device_) cudaSetDevice(previous_);
  }

 private:
  int device_;
  int previous_;
};

// Returns once the zeroing is queued.
inline void fill_with_zeros(void* memory, size_t bytes, const Queue& queue) {
  const DeviceGuard guard(queue.device);
  check(cudaMemsetAsync(memory, 0, bytes, queue.stream));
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
  const DeviceGuard guard(queue.device);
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
  const DeviceGuard guard(device);
  int per_processor;
  int processors;
  check(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_processor, kernel, threads, shared_bytes));
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device));
  return per_processor * processors;
}

}  // namespace vsm::cuda
