// Threads that live for one call, so that nothing is left to hang after a fork.
#pragma once

#include <future>
#include <vector>

namespace vsm {

// Runs body(0) ... body(count - 1) at the same time, and rethrows the first exception.
template <typename Body>
void run_threads(int count, const Body& body) {
  std::vector<std::future<void>> others;
  for (int thread = 1; thread < count; ++thread) {
    others.push_back(std::async(std::launch::async, [&body, thread] { body(thread); }));
  }
  if (count > 0) body(0);
  for (auto& other : others) other.get();
}

}  // namespace vsm
