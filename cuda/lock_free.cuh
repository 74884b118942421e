// Reading what other warps may be adding to at the same moment, as Hogwild training does.
#pragma once

#include <cuda_runtime.h>

namespace vsm::cuda {

// Each float of the result is from before or after a concurrent atomic add. The emulator reports
// every other load that races with a write.
template <typename T>
__device__ __forceinline__ T load_lock_free(const T* source) {
#ifdef __CUDACC__
  return *source;
#else
  return shim::load_unwatched(source);
#endif
}

// The same, past the L1 cache, which other processors' writes do not reach.
template <typename T>
__device__ __forceinline__ T load_lock_free_from_l2(const T* source) {
#ifdef __CUDACC__
  return __ldcg(source);
#else
  return load_lock_free(source);
#endif
}

}  // namespace vsm::cuda
