#include "fibers.h"

#include <ucontext.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "cuda_runtime.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_UNPOISON_MEMORY_REGION(...)
#define __sanitizer_start_switch_fiber(...)
#define __sanitizer_finish_switch_fiber(...)
#endif

constexpr size_t kSharedBytes = 48 << 10, kGuardBytes = 4096;

namespace vsm::cuda {
float4 shared_memory[(kSharedBytes + kGuardBytes) / sizeof(float4)];
}

namespace shim {
namespace {

constexpr size_t kStackBytes = 64 << 10;
constexpr unsigned kMostThreads = 1024, kLanes = 32;
constexpr unsigned char kPoison = 0xFF;  // NaN as a float, and -1 as an integer.

enum class State { kReady, kAtWarp, kAtBlock, kDone };

struct Fiber {
  ucontext_t context;
  void* resume_point[5];
  std::unique_ptr<char[]> stack;
  bool started;
  State state;
  Site site;
  uint64_t brought;
};

Fiber fibers[kMostThreads];
uint64_t exchanged[kMostThreads];
void* scheduler_point[5];
[[maybe_unused]] const void* scheduler_stack;
[[maybe_unused]] size_t scheduler_stack_bytes;
const std::function<void()>* body;
const char* fault;

// swapcontext makes a system call each time, so it only starts a fiber. These jumps do the rest.
__attribute__((noinline, no_sanitize("address"))) void jump(void** point) {
  __builtin_longjmp(point, 1);
}

__attribute__((noinline, no_sanitize("address"))) void pause(State state) {
  Fiber& fiber = fibers[threadIdx.x];
  fiber.state = state;
  __sanitizer_start_switch_fiber(nullptr, scheduler_stack, scheduler_stack_bytes);
  if (!__builtin_setjmp(fiber.resume_point)) jump(scheduler_point);
  __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
}

void enter() {
  __sanitizer_finish_switch_fiber(nullptr, &scheduler_stack, &scheduler_stack_bytes);
  (*body)();
  pause(State::kDone);
}

__attribute__((noinline, no_sanitize("address"))) void resume(Fiber& fiber) {
  __sanitizer_start_switch_fiber(nullptr, fiber.stack.get(), kStackBytes);
  if (!__builtin_setjmp(scheduler_point)) {
    if (fiber.started) jump(fiber.resume_point);
    fiber.started = true;
    setcontext(&fiber.context);
  }
  __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
}

void prepare(Fiber& fiber) {
  if (!fiber.stack) fiber.stack.reset(new char[kStackBytes]);
  ASAN_UNPOISON_MEMORY_REGION(fiber.stack.get(), kStackBytes);
  getcontext(&fiber.context);
  fiber.context.uc_stack = {fiber.stack.get(), 0, kStackBytes};
  makecontext(&fiber.context, enter, 0);
  fiber.started = false;
  fiber.state = State::kReady;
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
    exchanged[&fiber - fibers] = fiber.brought;
    fiber.state = State::kReady;
  }
  return true;
}

void run_block(std::mt19937& random) {
  const std::span block(fibers, blockDim.x);
  std::ranges::for_each(block, prepare);
  std::vector<unsigned> order(block.size());
  std::iota(order.begin(), order.end(), 0);
  for (bool moved = true; moved && !fault;) {
    std::ranges::shuffle(order, random);
    for (const unsigned thread : order) {
      threadIdx = thread;
      if (block[thread].state == State::kReady) resume(block[thread]);
    }
    moved = release(block, State::kAtBlock);
    for (unsigned first = 0; first + kLanes <= block.size(); first += kLanes) {
      moved |= release(block.subspan(first, kLanes), State::kAtWarp);
    }
  }
  for (const Fiber& fiber : block) {
    if (!fault && fiber.state == State::kAtBlock) fault = "a divergent barrier";
    if (!fault && fiber.state == State::kAtWarp) fault = "a divergent warp operation";
  }
}

}  // namespace

const char* run_grid(dim3 blocks, dim3 threads, size_t shared_bytes,
                     const std::function<void()>& kernel) {
  if (blocks.x == 0 || threads.x == 0 || threads.x > kMostThreads || shared_bytes > kSharedBytes) {
    return "a launch past the device's limits";
  }
  const char* seed = getenv("VSMCORE_SHIM_SEED");
  std::mt19937 random(seed ? atoi(seed) : 0);
  std::vector<unsigned> order(blocks.x);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  gridDim = blocks, blockDim = threads, body = &kernel, fault = nullptr;
  auto* const shared = reinterpret_cast<unsigned char*>(vsm::cuda::shared_memory);
  const std::span guard(shared + shared_bytes, kGuardBytes);
  for (size_t i = 0; i < order.size() && !fault; ++i) {
    blockIdx = order[i];
    memset(shared, kPoison, shared_bytes + kGuardBytes);
    run_block(random);
    if (std::ranges::count(guard, kPoison) != kGuardBytes) fault = "a write past shared memory";
  }
  return fault;
}

void meet_block(Site site) {
  fibers[threadIdx.x].site = site;
  pause(State::kAtBlock);
}

const uint64_t* meet_warp(unsigned mask, uint64_t value, Site site) {
  if (mask != ~0u) fault = "a warp operation without every lane in its mask";
  fibers[threadIdx.x].site = site;
  fibers[threadIdx.x].brought = value;
  pause(State::kAtWarp);
  return exchanged + threadIdx.x / kLanes * kLanes;
}

}  // namespace shim
