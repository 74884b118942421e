// Threads that live for one call, so that nothing is left to hang after a fork.
#pragma once

#include <future>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

namespace vsm {

// A limit on memory or on processes has been reached.
struct ThreadsUnavailable : std::runtime_error {
  ThreadsUnavailable(int count, const std::system_error& cause)
      : std::runtime_error("cannot start " + std::to_string(count) + " threads (" + cause.what() +
                           "); use fewer threads") {}
};

// Runs body(0) ... body(count - 1) at the same time, and rethrows the first exception.
template <typename Body>
void run_threads(int count, const Body& body) {
  std::vector<std::future<void>> others;
  try {
    for (int thread = 1; thread < count; ++thread) {
      others.push_back(std::async(std::launch::async, [&body, thread] { body(thread); }));
    }
  } catch (const std::system_error& error) {
    throw ThreadsUnavailable(count, error);
  }
  if (count > 0) body(0);
  for (auto& other : others) other.get();
}

}  // namespace vsm
