// The part of CUDA's runtime that the kernels' host code may use. It has two small devices, whose
// state is in streams.py, where the stand-in for CuPy shares it. An error is its own message.
#pragma once

#include <stddef.h>

#include <string>
#include <tuple>
#include <typeinfo>

#include "intrinsics.h"

#define CUDART_VERSION 13000

using cudaError_t = const char*;
using cudaStream_t = struct Stream*;
constexpr cudaError_t cudaSuccess = nullptr;
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount };

struct cudaDeviceProp {
  const char* name;
};

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
};

namespace shim {

// Checks that `stream` may now use the arrays whose addresses are among the bytes of `arguments`.
cudaError_t queue_work(cudaStream_t stream, const std::string& arguments);

// Tells counting.py of a kernel that has run.
cudaError_t note_kernel(const std::type_info& first_argument, void* address,
                        const cudaLaunchConfig_t& config, const Work& work);

template <typename T>
void append_argument(std::string& arguments, const T& argument) {
  arguments.append(reinterpret_cast<const char*>(&argument), sizeof(T));
  arguments.resize((arguments.size() + 7) / 8 * 8);
}

template <typename T>
cudaError_t answer(T* result, T value) {
  *result = value;
  return cudaSuccess;
}

}  // namespace shim

cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int device);
cudaError_t cudaMemsetAsync(void* memory, int value, size_t size, cudaStream_t stream);

inline const char* cudaGetErrorString(cudaError_t error) { return error; }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaGetDeviceCount(int* count) { return shim::answer(count, 2); }

inline cudaError_t cudaDriverGetVersion(int* version) {
  return shim::answer(version, CUDART_VERSION);
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  return shim::answer(properties, {"Emulated GPU"});
}

template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel, int, size_t) {
  return shim::answer(blocks, 2);
}

// The kernel has run by the time this returns, but streams.py counts it unfinished until a wait.
template <typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Arguments...),
                               const Arguments&... arguments) {
  static_assert((sizeof(Arguments) + ... + 0) <= 4096, "too many bytes of arguments");
  std::string bytes;
  (shim::append_argument(bytes, arguments), ...);
  if (const cudaError_t error = shim::queue_work(config->stream, bytes)) return error;
  shim::Work work;
  const cudaError_t fault = shim::run_grid(
      config->gridDim, config->blockDim, config->dynamicSmemBytes, [&] { kernel(arguments...); },
      work);
  if (fault) return fault;
  using First = std::tuple_element_t<0, std::tuple<Arguments...>>;
  return shim::note_kernel(typeid(First), reinterpret_cast<void*>(kernel), *config, work);
}
