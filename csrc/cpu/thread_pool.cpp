#include "cpu/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <new>
#include <system_error>
#include <thread>
#include <vector>

namespace vsm {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr int kMostThreads = 256;
constexpr int64_t kWorkPerThread = 1 << 16;  // A few microseconds.
constexpr int64_t kWorkPerStart = 1 << 22;   // Several times what it costs to start a thread.
constexpr Clock::duration kLongestIdle = 1ms;

// A longer wait than this, and than the caller's own work, means that a thread lost its core. The
// caller then works alone for many times as long, which bounds the share of time that is lost.
constexpr Clock::duration kShortestStall = 300us;
constexpr int kAlonePerStall = 24;
constexpr Clock::duration kLongestAlone = 250ms;

// Returns whether the condition came to hold. Yielding lets a thread that shares this core go on.
template <typename Condition>
bool spin_until(const Condition& holds, Clock::time_point deadline) {
  constexpr int kSpinsPerYield = 256;
  do {
    for (int spin = 0; spin < kSpinsPerYield; ++spin) {
      if (holds()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#endif
    }
    std::this_thread::yield();
  } while (Clock::now() < deadline);
  return false;
}

enum class State { kAbsent, kIdle, kInvited, kWorking };

// A thread, and the tasks that it starts on. The first is the caller's.
struct alignas(128) Worker {
  std::atomic<State> state = State::kAbsent;
  std::atomic<int64_t> next_task = 0;
  int64_t end_task = 0;

  bool change(State from, State to) { return state.compare_exchange_strong(from, to); }
};

class Pool {
 public:
  // Returns false, having done nothing, if the caller must work alone.
  bool try_run(const Tasks& tasks, int threads) {
    if (is_taken_.exchange(true, std::memory_order_acquire)) return false;
    const Clock::time_point start = Clock::now();
    const bool is_shared = start >= alone_until_;
    if (is_shared) run(tasks, threads, start);
    const std::exception_ptr error = has_failed_ ? error_ : nullptr;
    has_failed_ = false;
    is_taken_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return is_shared;
  }

  // In the child of a fork, which has none of the threads.
  void forget_threads() {
    for (Worker& worker : workers_) worker.state = State::kAbsent;
    has_failed_ = is_taken_ = false;
  }

 private:
  void run(const Tasks& tasks, int threads, Clock::time_point start) {
    tasks_ = tasks;
    threads_ = threads;
    for (int thread = 0; thread < threads; ++thread) {
      workers_[thread].next_task.store(tasks.count * thread / threads, std::memory_order_relaxed);
      workers_[thread].end_task = tasks.count * (thread + 1) / threads;
    }
    recent_work_ = tasks.work + (start - last_end_ < kLongestIdle ? recent_work_ : 0);
    for (int thread = 1; thread < threads; ++thread) invite(thread);
    work(0);
    const Clock::time_point own_end = Clock::now();
    for (int thread = 1; thread < threads; ++thread) wait_for(workers_[thread]);
    last_end_ = Clock::now();
    if (const auto waited = last_end_ - own_end;
        waited > std::max(kShortestStall, own_end - start)) {
      alone_until_ = last_end_ + std::min(kAlonePerStall * waited, kLongestAlone);
    }
  }

  void invite(int thread) {
    Worker& worker = workers_[thread];
    if (worker.change(State::kIdle, State::kInvited) || recent_work_ < kWorkPerStart) return;
    recent_work_ -= kWorkPerStart;
    worker.state = State::kInvited;
    try {
      std::thread([this, thread] { serve(thread); }).detach();
    } catch (const std::exception&) {  // The others take its tasks.
      worker.state = State::kAbsent;
    }
  }

  static void wait_for(Worker& worker) {
    if (worker.change(State::kInvited, State::kIdle)) return;
    spin_until([&] { return worker.state != State::kWorking; }, Clock::time_point::max());
  }

  void serve(int thread) {
    Worker& worker = workers_[thread];
    const auto is_invited = [&] { return worker.state == State::kInvited; };
    while (spin_until(is_invited, Clock::now() + kLongestIdle) ||
           !worker.change(State::kIdle, State::kAbsent)) {
      if (!worker.change(State::kInvited, State::kWorking)) continue;
      work(thread);
      worker.state = State::kIdle;
    }
  }

  void work(int thread) {
    try {
      for (int turn = 0; turn < threads_; ++turn) {
        Worker& owner = workers_[(thread + turn) % threads_];
        while (owner.next_task.load(std::memory_order_relaxed) < owner.end_task) {
          const int64_t task = owner.next_task.fetch_add(1, std::memory_order_relaxed);
          if (task < owner.end_task) tasks_.run(tasks_.context, task);
        }
      }
    } catch (...) {
      if (!has_failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  Worker workers_[kMostThreads];
  Tasks tasks_ = {};
  int threads_ = 0;
  alignas(128) std::atomic<bool> is_taken_ = false;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr error_;
  int64_t recent_work_ = 0;  // That has not yet paid for the start of a thread.
  Clock::time_point last_end_, alone_until_;
};

// It is never destroyed, since its threads may outlive the interpreter.
Pool* const kPool = [] {
#ifndef _WIN32
  pthread_atfork(nullptr, nullptr, [] { kPool->forget_threads(); });
#endif
  return new Pool;
}();

// A thread's buffers, one for each depth of nesting.
class ScratchStack {
 public:
  float* push(int64_t n_floats) {
    if (depth_ == buffers_.size()) buffers_.emplace_back();
    Buffer& buffer = buffers_[depth_];
    const int64_t n_lines = n_floats / kLineFloats + 1;
    if (buffer.n_lines < n_lines) buffer = {std::unique_ptr<Line[]>(new Line[n_lines]), n_lines};
    ++depth_;
    return buffer.lines[0].floats;
  }

  void pop() {
    if (buffers_[--depth_].n_lines > kMostLinesKept) buffers_[depth_] = {};
  }

 private:
  static constexpr int kLineFloats = 16;
  static constexpr int64_t kMostLinesKept = 1 << 19;

  struct alignas(64) Line {
    float floats[kLineFloats];
  };
  struct Buffer {
    std::unique_ptr<Line[]> lines;
    int64_t n_lines = 0;
  };

  std::vector<Buffer> buffers_;
  size_t depth_ = 0;
};

// It is not a thread_local object: MinGW frees one's memory before it runs the destructor.
ScratchStack& scratch_stack() {
  static const pthread_key_t kKey = [] {
    pthread_key_t key;
    const auto destroy = [](void* stack) { delete static_cast<ScratchStack*>(stack); };
    if (pthread_key_create(&key, destroy) != 0) throw std::bad_alloc();
    return key;
  }();
  if (void* const stack = pthread_getspecific(kKey)) return *static_cast<ScratchStack*>(stack);
  auto stack = std::make_unique<ScratchStack>();
  if (pthread_setspecific(kKey, stack.get()) != 0) throw std::bad_alloc();
  return *stack.release();
}

}  // namespace

int threads_for(int64_t work, int most_threads) {
  return std::clamp<int64_t>(work / kWorkPerThread, 1, std::min(most_threads, kMostThreads));
}

void run_tasks(const Tasks& tasks, int threads) {
  threads = std::min<int64_t>(threads_for(tasks.work, threads), tasks.count);
  if (threads > 1 && kPool->try_run(tasks, threads)) return;
  for (int64_t task = 0; task < tasks.count; ++task) tasks.run(tasks.context, task);
}

Scratch::Scratch(int64_t n_floats) : floats(scratch_stack().push(n_floats)) {}
Scratch::~Scratch() { scratch_stack().pop(); }

}  // namespace vsm
