// Kernels with one fault each, to show that the shim catches it. Called through ctypes.
#include <map>

#include "cuda/warp.cuh"

namespace vsm::cuda {
namespace {

constexpr int kThreads = 64;
float* const shared = reinterpret_cast<float*>(shared_memory);

void reverse(float* out, bool waits) {
  shared[threadIdx.x] = threadIdx.x;
  if (waits) __syncthreads();
  out[threadIdx.x] = shared[kThreads - 1 - threadIdx.x];
}

void two_barriers(float*) {
  if (threadIdx.x < 40) {
    __syncthreads();
  } else {
    __syncthreads();
  }
}

const std::map<std::string, void (*)(float*)> kKernels = {
    {"sound", [](float* out) { reverse(out, true); }},
    {"missing barrier", [](float* out) { reverse(out, false); }},
    {"barrier in a branch", [](float*) { threadIdx.x < 40 ? __syncthreads() : void(); }},
    {"two barriers", two_barriers},
    {"shuffle in a branch", [](float* out) { *out = lane() < 31 ? sum_lanes(1) : 0; }},
    {"partial mask", [](float* out) { *out = __shfl_sync(0xFFFF, 1.0f, 0); }},
    {"unwritten shared memory", [](float* out) { out[threadIdx.x] = shared[threadIdx.x]; }},
    {"shared overrun", [](float*) { shared[threadIdx.x + 1] = 0; }},
    {"last block wins", [](float* out) { *out = blockIdx.x; }},
};

}  // namespace

// Returns the error, or an empty string.
extern "C" __attribute__((visibility("default"))) const char* run_broken_kernel(
    const char* name, int blocks, int threads, int shared_bytes, float* out) {
  static std::string error;
  try {
    launch(kKernels.at(name), {blocks, threads, static_cast<size_t>(shared_bytes)}, {0, nullptr},
           out);
    error.clear();
  } catch (const std::runtime_error& caught) {
    error = caught.what();
  }
  return error.c_str();
}

}  // namespace vsm::cuda
