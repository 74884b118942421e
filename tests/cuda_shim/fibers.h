// Runs a grid on one host thread. Blocks go one after another, and a block's threads take turns
// between rendezvous, both in an order shuffled by the seed in VSMCORE_SHIM_SEED.
#pragma once

#include <stdint.h>

#include <functional>

struct dim3 {
  dim3(unsigned size = 1) : x(size) {}
  unsigned x;
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace shim {

// Where in the source a thread waits. Threads that meet must be at the same place.
struct Site {
  Site(const char* file = __builtin_FILE(), int line = __builtin_LINE()) : file(file), line(line) {}
  const char* file;
  int line;
};

// Returns what went wrong, or null.
const char* run_grid(dim3 blocks, dim3 threads, size_t shared_bytes,
                     const std::function<void()>& kernel);

// A load that ThreadSanitizer does not see.
template <typename T>
__attribute__((noinline, no_sanitize("thread"))) T load_unwatched(const T* source) {
  return *source;
}

void meet_block(Site site);

// Returns what each of the 32 lanes brought.
const uint64_t* meet_warp(unsigned mask, uint64_t value, Site site);

}  // namespace shim
