// Many short phases of parallel tasks, on threads that last through all of them.
#pragma once

#include <atomic>
#include <cstddef>
#include <thread>

#include "cpu/threads.h"

namespace vsm {

// Runs body(phase, task, thread). A task starts once every task of the earlier phases has ended.
// Any one thread can do all the work, so none waits for a thread that failed to start.
template <typename Body>
void run_phases(size_t n_phases, size_t tasks_per_phase, int threads, const Body& body) {
  const size_t n_tasks = n_phases * tasks_per_phase;
  std::atomic<size_t> next = 0, ended = 0;
  run_threads(threads, [&](int thread) {
    for (size_t task = next++; task < n_tasks; task = next++, ++ended) {
      while (ended < task - task % tasks_per_phase) std::this_thread::yield();
      try {
        if (ended < n_tasks) body(task / tasks_per_phase, task % tasks_per_phase, thread);
      } catch (...) {
        ended = n_tasks;
        throw;
      }
    }
  });
}

}  // namespace vsm
