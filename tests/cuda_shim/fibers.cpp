// ThreadSanitizer does not instrument this file, so the scheduler's own hand-overs put no two
// threads of a kernel in order. Only the calls to __tsan_release and __tsan_acquire do.
#include "fibers.h"

#include <ucontext.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <thread>
#include <vector>

#include "intrinsics.h"
#include "sanitizers.h"

constexpr size_t kSharedBytes = 48 << 10;
constexpr size_t kGuardBytes = 4096;

SHIM_PER_BLOCK dim3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace vsm::cuda {
__shared__ float4 shared_memory[(kSharedBytes + kGuardBytes) / sizeof(float4)];
}

static uint64_t basic_blocks_run;

extern "C" void __sanitizer_cov_trace_pc() { ++basic_blocks_run; }

namespace shim {
namespace {

#ifdef SHIM_RACES
constexpr unsigned kMultiprocessors = 3;
#else
constexpr unsigned kMultiprocessors = 1;
#endif

constexpr size_t kStackBytes = 64 << 10;
constexpr unsigned kMostThreads = 1024;
constexpr unsigned kLanes = 32;
constexpr unsigned char kPoison = 0xFF;  // NaN as a float, and -1 as an integer.

enum class State { kReady, kAtWarp, kAtBlock, kDone };

struct Fiber {
  void* resume_point[5];
  std::unique_ptr<char[]> stack;
  void* tsan_fiber;
  bool started;
  State state;
  Site site;
  uint64_t brought;
  unsigned block_barriers_passed;
  unsigned warp_barriers_passed;
  uint64_t work;
};

// The addresses by which ThreadSanitizer knows a group's barriers. They alternate, because one
// thread may reach the next barrier before another has left this one.
using BarrierAddresses = uint64_t[2];

// Runs blocks one after another, on one host thread.
struct Multiprocessor {
  Fiber fibers[kMostThreads];
  uint64_t exchanged[kMostThreads];
  ucontext_t new_context;
  Work work;
  void* scheduler_point[5];
  const void* scheduler_stack;
  size_t scheduler_stack_bytes;
  void* scheduler_tsan_fiber;
  uint64_t block_start;
  uint64_t block_end;
  BarrierAddresses block_barrier;
  BarrierAddresses warp_barriers[kMostThreads / kLanes];
  std::atomic<unsigned> rounds;  // Of turns in this launch, or UINT_MAX once it has no more blocks.
  const char* fault;
};

Multiprocessor multiprocessors[kMultiprocessors];
SHIM_PER_BLOCK Multiprocessor* here;
const std::function<void()>* kernel_body;

Fiber& this_fiber() { return here->fibers[threadIdx.x]; }

// swapcontext makes a system call each time, so it only starts a fiber. These jumps do the rest.
__attribute__((noinline, no_sanitize("address"))) void jump(void** point) {
  __builtin_longjmp(point, 1);
}

__attribute__((noinline, no_sanitize("address"))) void finish_switch_to_fiber() {
  __sanitizer_finish_switch_fiber(nullptr, &here->scheduler_stack, &here->scheduler_stack_bytes);
}

__attribute__((noinline, no_sanitize("address"))) void pause(State state) {
  Fiber& fiber = this_fiber();
  fiber.state = state;
  __sanitizer_start_switch_fiber(nullptr, here->scheduler_stack, here->scheduler_stack_bytes);
  __tsan_switch_to_fiber(here->scheduler_tsan_fiber, __tsan_switch_to_fiber_no_sync);
  if (!__builtin_setjmp(fiber.resume_point)) jump(here->scheduler_point);
  finish_switch_to_fiber();
}

// Not inlined, since a fiber's next kernel may find it on another host thread.
__attribute__((noinline)) void run_kernel() {
  __tsan_acquire(&here->block_start);
  (*kernel_body)();
  __tsan_release(&here->block_end);
}

// A fiber that is done waits here for the next block.
void enter() {
  finish_switch_to_fiber();
  while (true) {
    run_kernel();
    pause(State::kDone);
  }
}

__attribute__((noinline, no_sanitize("address"))) void start(Fiber& fiber) {
  fiber.started = true;
  ucontext_t& context = here->new_context;
  getcontext(&context);
  context.uc_stack = {fiber.stack.get(), 0, kStackBytes};
  makecontext(&context, enter, 0);
  setcontext(&context);
}

__attribute__((noinline, no_sanitize("address"))) void resume(Fiber& fiber) {
  __sanitizer_start_switch_fiber(nullptr, fiber.stack.get(), kStackBytes);
  __tsan_switch_to_fiber(fiber.tsan_fiber, __tsan_switch_to_fiber_no_sync);
  if (!__builtin_setjmp(here->scheduler_point)) {
    if (fiber.started) jump(fiber.resume_point);
    start(fiber);
  }
  __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
}

void prepare(Fiber& fiber) {
  if (!fiber.stack) {
    fiber.stack.reset(new char[kStackBytes]);
    fiber.tsan_fiber = __tsan_create_fiber(0);
  }
  if (fiber.state != State::kDone) {  // It is new, or a fault left it in the middle of a kernel.
    ASAN_UNPOISON_MEMORY_REGION(fiber.stack.get(), kStackBytes);
    fiber.started = false;
  }
  fiber.work = 0;
  fiber.state = State::kReady;
  fiber.block_barriers_passed = 0;
  fiber.warp_barriers_passed = 0;
}

void wait_at_barrier(State state, Site site, BarrierAddresses& addresses, unsigned& passed) {
  uint64_t* const address = &addresses[passed++ % 2];
  this_fiber().site = site;
  __tsan_release(address);
  pause(state);
  __tsan_acquire(address);
}

// Lets the group go on if all of it waits in `state` at one site.
bool release(std::span<Fiber> group, State state) {
  const Site site = group[0].site;
  for (const Fiber& fiber : group) {
    if (fiber.state != state || fiber.site.line != site.line || fiber.site.file != site.file) {
      return false;
    }
  }
  for (Fiber& fiber : group) {
    here->exchanged[&fiber - here->fibers] = fiber.brought;
    fiber.state = State::kReady;
  }
  return true;
}

// Waits for the other multiprocessors after rounds 1, 2, 4, 8 and so on. Without that, the first to
// start could empty a kernel's queue of work, and leave the others nothing to race with.
void keep_in_step() {
  const unsigned rounds = ++here->rounds;
  if (!std::has_single_bit(rounds)) return;
  for (const Multiprocessor& other : multiprocessors) {
    while (other.rounds < rounds) std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

void add_work(std::span<const Fiber> block, Work& work) {
  uint64_t of_warp = 0;
  for (size_t thread = 0; thread < block.size(); ++thread) {
    of_warp = (thread % kLanes ? of_warp : 0) + block[thread].work;
    work.total += block[thread].work;
    work.most_of_a_warp = std::max(work.most_of_a_warp, of_warp);
  }
}

void run_block(std::mt19937& random) {
  const std::span block(here->fibers, blockDim.x);
  std::ranges::for_each(block, prepare);
  std::vector<unsigned> order(block.size());
  std::iota(order.begin(), order.end(), 0);
  __tsan_release(&here->block_start);
  for (bool moved = true; moved && !here->fault;) {
    std::ranges::shuffle(order, random);
    for (const unsigned thread : order) {
      threadIdx = thread;
      if (block[thread].state != State::kReady) continue;
      const uint64_t before = basic_blocks_run;
      resume(block[thread]);
      block[thread].work += basic_blocks_run - before;
    }
    moved = release(block, State::kAtBlock);
    for (unsigned first = 0; first + kLanes <= block.size(); first += kLanes) {
      moved |= release(block.subspan(first, kLanes), State::kAtWarp);
    }
    keep_in_step();
  }
  __tsan_acquire(&here->block_end);
  add_work(block, here->work);
  for (const Fiber& fiber : block) {
    if (!here->fault && fiber.state == State::kAtBlock) here->fault = "a divergent barrier";
    if (!here->fault && fiber.state == State::kAtWarp) here->fault = "a divergent warp operation";
  }
}

// Multiprocessor `index` takes its share of `blocks`.
void run_blocks(unsigned index, std::span<const unsigned> blocks, size_t shared_bytes,
                std::mt19937 random) {
  here = &multiprocessors[index];
  here->scheduler_tsan_fiber = __tsan_get_current_fiber();
  auto* const shared = reinterpret_cast<unsigned char*>(vsm::cuda::shared_memory);
  const std::span guard(shared + shared_bytes, kGuardBytes);
  for (size_t i = index; i < blocks.size() && !here->fault; i += kMultiprocessors) {
    blockIdx = blocks[i];
    memset(shared, kPoison, shared_bytes + kGuardBytes);
    run_block(random);
    if (std::ranges::count(guard, kPoison) != kGuardBytes) {
      here->fault = "a write past shared memory";
    }
  }
  here->rounds = UINT_MAX;
}

}  // namespace

const char* run_grid(dim3 blocks, dim3 threads, size_t shared_bytes,
                     const std::function<void()>& kernel, Work& work) {
  if (blocks.x == 0 || threads.x == 0 || threads.x > kMostThreads || shared_bytes > kSharedBytes) {
    return "a launch past the device's limits";
  }
  const char* seed = getenv("VSMCORE_SHIM_SEED");
  std::mt19937 random(seed ? atoi(seed) : 0);
  std::vector<unsigned> order(blocks.x);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  gridDim = blocks;
  blockDim = threads;
  kernel_body = &kernel;

  const unsigned n_busy = std::min(kMultiprocessors, blocks.x);
  for (unsigned index = 0; index < kMultiprocessors; ++index) {
    multiprocessors[index].rounds = index < n_busy ? 0 : UINT_MAX;
    multiprocessors[index].fault = nullptr;
    multiprocessors[index].work = {};
  }
  std::vector<std::thread> others;
  for (unsigned index = 1; index < n_busy; ++index) {
    others.emplace_back(run_blocks, index, std::span(order), shared_bytes, std::mt19937(random()));
  }
  run_blocks(0, order, shared_bytes, random);
  for (std::thread& other : others) other.join();

  work = multiprocessors[0].work;
  for (const Multiprocessor& multiprocessor : multiprocessors) {
    if (multiprocessor.fault) return multiprocessor.fault;
  }
  return nullptr;
}

void sync_block(Site site) {
  wait_at_barrier(State::kAtBlock, site, here->block_barrier, this_fiber().block_barriers_passed);
}

void sync_warp(Site site) {
  wait_at_barrier(State::kAtWarp, site, here->warp_barriers[threadIdx.x / kLanes],
                  this_fiber().warp_barriers_passed);
}

const uint64_t* exchange(unsigned mask, uint64_t value, Site site) {
  if (mask != ~0u) here->fault = "a warp operation without every lane in its mask";
  this_fiber().site = site;
  this_fiber().brought = value;
  pause(State::kAtWarp);
  return here->exchanged + threadIdx.x / kLanes * kLanes;
}

}  // namespace shim
