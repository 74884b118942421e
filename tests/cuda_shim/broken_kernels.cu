// Kernels with one fault each, to show that the shim catches it, and their sound twins.
// broken_kernels.py calls them.
#include <map>

#include "cuda/lock_free.cuh"
#include "cuda/warp.cuh"

namespace vsm::cuda {
namespace {

constexpr int kThreads = 64;

float* shared() { return reinterpret_cast<float*>(shared_memory); }

void reverse(float* out, bool waits) {
  shared()[threadIdx.x] = threadIdx.x;
  if (waits) __syncthreads();
  out[threadIdx.x] = shared()[kThreads - 1 - threadIdx.x];
}

void two_barriers(float*) {
  if (threadIdx.x < 40) {
    __syncthreads();
  } else {
    __syncthreads();
  }
}

// One thread of each block, or of each warp, or every thread counts itself.
void count(float* out, unsigned spacing, bool atomically) {
  if (threadIdx.x % spacing != 0) return;
  if (atomically) {
    atomicAdd(out, 1.0f);
  } else {
    *out += 1;
  }
}

void pass_to_next_lane(float* out, bool waits) {
  shared()[threadIdx.x] = threadIdx.x;
  if (waits) {
    __syncwarp();
  } else {
    __shfl_sync(kAllLanes, 0, 0);
  }
  out[threadIdx.x] = shared()[threadIdx.x ^ 1];
}

void read_while_others_add(float* out, bool on_purpose) {
  if (threadIdx.x != 0) return;
  atomicAdd(out, 1.0f);
  out[1 + blockIdx.x] = on_purpose ? load_lock_free(out) : *out;
}

// Blocks share out 8 jobs, as word2vec's warps share out stretches.
void take_jobs(float* out) {
  while (__shfl_sync(kAllLanes, lane() == 0 ? atomicAdd(out + 1, 1.0f) : 0.0f, 0) < 8) {
    count(out, kWarp, false);
  }
}

// One thread does it all.
void serial_walk(float* out) {
  if (blockIdx.x != 0 || threadIdx.x != 0) return;
  for (int i = 0; i < 100'000; ++i) atomicAdd(out, 1.0f);
}

// Lane i writes the result of each operation to out[32 * operation + i].
void warp_operations(float* out) {
  const int i = lane();
  const unsigned results[] = {
      __shfl_up_sync(kAllLanes, threadIdx.x, 3),
      __shfl_down_sync(kAllLanes, threadIdx.x, 3),
      __match_any_sync(kAllLanes, i / 4) >> (i / 4 * 4),
      static_cast<unsigned>(__any_sync(kAllLanes, i == 7) + 2 * __any_sync(kAllLanes, i == 32)),
      static_cast<unsigned>(__all_sync(kAllLanes, i < 32) + 2 * __all_sync(kAllLanes, i < 31)),
      static_cast<unsigned>(__ffs(i)),
      __umulhi(i, 0xC0000000),
  };
  for (const unsigned result : results) {
    out[i] = result;
    out += kWarp;
  }
}

const std::map<std::string, void (*)(float*)> kKernels = {
    {"sound", [](float* out) { reverse(out, true); }},
    {"missing barrier", [](float* out) { reverse(out, false); }},
    {"barrier in a branch", [](float*) { threadIdx.x < 40 ? __syncthreads() : void(); }},
    {"two barriers", two_barriers},
    {"shuffle in a branch", [](float* out) { *out = lane() < 31 ? sum_lanes(1) : 0; }},
    {"partial mask", [](float* out) { *out = __shfl_sync(0xFFFF, 1.0f, 0); }},
    {"unwritten shared memory", [](float* out) { out[threadIdx.x] = shared()[threadIdx.x]; }},
    {"shared overrun", [](float*) { shared()[threadIdx.x + 1] = 0; }},
    {"last block wins", [](float* out) { *out = blockIdx.x; }},
    {"warp operations", warp_operations},
    {"atomic count", [](float* out) { count(out, 1, true); }},
    {"plain count of blocks", [](float* out) { count(out, kThreads, false); }},
    {"plain count of warps", [](float* out) { count(out, kWarp, false); }},
    {"plain count of lanes", [](float* out) { count(out, 1, false); }},
    {"plain count of jobs", take_jobs},
    {"serial walk", serial_walk},
    {"warp barrier", [](float* out) { pass_to_next_lane(out, true); }},
    {"shuffle for a warp barrier", [](float* out) { pass_to_next_lane(out, false); }},
    {"marked racing load", [](float* out) { read_while_others_add(out, true); }},
    {"unmarked racing load", [](float* out) { read_while_others_add(out, false); }},
};

}  // namespace

// Returns the error, or an empty string.
extern "C" __attribute__((visibility("default"))) const char* run_broken_kernel(
    const char* name, int blocks, int threads, int shared_bytes, int device, cudaStream_t stream,
    float* out) {
  static std::string error;
  try {
    const Grid grid = {blocks, threads, static_cast<size_t>(shared_bytes)};
    if (name == std::string("memset")) {
      fill_with_zeros(out, sizeof(float), {device, stream});
    } else {
      launch(kKernels.at(name), grid, {device, stream}, out);
    }
    error.clear();
  } catch (const std::runtime_error& caught) {
    error = caught.what();
  }
  return error.c_str();
}

}  // namespace vsm::cuda
