// Runs a grid on the host. A block's threads are fibers that take turns between rendezvous. Threads
// and blocks go in an order shuffled by the seed in VSMCORE_SHIM_SEED.
//
// Blocks run one after another, unless SHIM_RACES is defined. Then several run at once on real
// threads, and ThreadSanitizer takes each fiber for a thread that only barriers put in order.
#pragma once

#include <stdint.h>

#include <functional>

#ifdef SHIM_RACES
#define SHIM_PER_BLOCK __thread
#else
#define SHIM_PER_BLOCK
#endif

struct dim3 {
  constexpr dim3(unsigned size = 1) : x(size) {}
  unsigned x;
};

extern SHIM_PER_BLOCK dim3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

namespace shim {

// Where in the source a thread waits. Threads that meet must be at the same place.
struct Site {
  Site(const char* file = __builtin_FILE(), int line = __builtin_LINE()) : file(file), line(line) {}
  const char* file;
  int line;
};

// The basic blocks that threads executed. They are not counted with SHIM_RACES.
struct Work {
  uint64_t total = 0;
  uint64_t most_of_a_warp = 0;
};

// Returns what went wrong, or null.
const char* run_grid(dim3 blocks, dim3 threads, size_t shared_bytes,
                     const std::function<void()>& kernel, Work& work);

// A load that ThreadSanitizer does not see.
template <typename T>
__attribute__((noinline, no_sanitize("thread"))) T load_unwatched(const T* source) {
  return *source;
}

// Barriers: what any member did before one comes before what any does after it.
void sync_block(Site site);
void sync_warp(Site site);

// Returns what each of the 32 lanes brought. Like a shuffle, it does not order memory accesses.
const uint64_t* exchange(unsigned mask, uint64_t value, Site site);

}  // namespace shim
