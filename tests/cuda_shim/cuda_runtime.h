// The part of CUDA that the kernels may use, on the host. Each thread is a fiber: see fibers.h.
#pragma once

#include <math.h>
#include <string.h>

#include <algorithm>
#include <bit>

#include "fibers.h"

#define __global__
#define __device__
#define __host__
#define __shared__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __expf expf
#define __logf logf
#define CUDART_VERSION 13000

using std::max;
using std::min;

struct alignas(16) float4 {
  float x, y, z, w;
};

inline float __fdividef(float a, float b) { return a / b; }
inline int __float_as_int(float value) { return std::bit_cast<int>(value); }
inline int __popc(unsigned bits) { return std::popcount(bits); }

// Fibers change over only at a rendezvous, so this is atomic.
template <typename T>
T atomicAdd(T* target, T value) {
  const T old = *target;
  *target += value;
  return old;
}

inline void __syncthreads(shim::Site site = {}) { shim::meet_block(site); }
inline void __syncwarp(shim::Site site = {}) { shim::meet_warp(~0u, 0, site); }

template <typename T>
T __shfl_sync(unsigned mask, T value, int source, shim::Site site = {}) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof(T));
  memcpy(&value, shim::meet_warp(mask, bits, site) + (source & 31), sizeof(T));
  return value;
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int distance, shim::Site site = {}) {
  return __shfl_sync(mask, value, threadIdx.x ^ distance, site);
}

inline unsigned __ballot_sync(unsigned mask, bool vote, shim::Site site = {}) {
  const uint64_t* votes = shim::meet_warp(mask, vote, site);
  unsigned result = 0;
  for (int lane = 0; lane < 32; ++lane) result |= static_cast<unsigned>(votes[lane]) << lane;
  return result;
}

// The runtime, with two small devices. An error is its own message.

using cudaError_t = const char*;
using cudaStream_t = struct Stream*;
constexpr cudaError_t cudaSuccess = nullptr;
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount };

struct cudaDeviceProp {
  const char* name;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
};

template <typename T>
cudaError_t answer(T* result, T value) {
  *result = value;
  return cudaSuccess;
}

inline const char* cudaGetErrorString(cudaError_t error) { return error; }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
inline cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 2); }
inline cudaError_t cudaSetDevice(int device) { return device < 2 ? cudaSuccess : "no such device"; }
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) {
  return answer(value, 2);
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  return answer(properties, {"Emulated GPU"});
}

template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel, int, size_t) {
  return answer(blocks, 2);
}

inline cudaError_t cudaMemsetAsync(void* memory, int value, size_t size, cudaStream_t) {
  memset(memory, value, size);
  return cudaSuccess;
}

template <typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Arguments...),
                               const Arguments&... arguments) {
  static_assert((sizeof(Arguments) + ... + 0) <= 4096, "too many bytes of arguments");
  return shim::run_grid(config->gridDim, config->blockDim, config->dynamicSmemBytes,
                        [&] { kernel(arguments...); });
}
