// Loops over a large graph, which use all threads and can be interrupted.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>

#include "cpu/threads.h"

namespace vsm::graph {

struct Workers {
  int threads;
  // Called now and then on the caller's thread. It throws to abandon the work.
  std::function<void()> check_interrupt;

  // Calls body(0) ... body(count - 1), in that order.
  template <typename Body>
  void in_order(int64_t count, const Body& body) const {
    constexpr int64_t kSlice = 1 << 18;
    for (int64_t first = 0; first < count; first += kSlice) {
      check_interrupt();
      for (int64_t i = first; i < std::min(first + kSlice, count); ++i) body(i);
    }
  }

  // The same in any order, and on any thread.
  template <typename Body>
  void in_parallel(int64_t count, const Body& body) const {
    constexpr int64_t kSlice = 1 << 10;
    constexpr int64_t kSlicesPerCheck = 16;
    std::atomic<int64_t> next = 0;
    run_threads(static_cast<int>(std::min<int64_t>(threads, count / kSlice + 1)), [&](int thread) {
      try {
        for (int64_t n_slices = 1, first; (first = next.fetch_add(kSlice)) < count; ++n_slices) {
          for (int64_t i = first; i < std::min(first + kSlice, count); ++i) body(i);
          if (thread == 0 && n_slices % kSlicesPerCheck == 0) check_interrupt();
        }
      } catch (...) {
        next = count;  // The other threads stop too.
        throw;
      }
    });
  }
};

}  // namespace vsm::graph
