// Threads for kernels that take microseconds, and that follow each other closely.
//
// The caller works too, and takes over whatever the others have not begun, so it never waits for a
// thread to wake. Threads end a millisecond after their last task. If another process keeps them
// from their cores, the caller works alone for a while.
#pragma once

#include <stdint.h>

namespace vsm {

struct Tasks {
  int64_t count;
  int64_t work;  // Of them all, in floats read from the cache.
  void (*run)(const void* context, int64_t task);
  const void* context;
};

// How many threads, of at most `most_threads`, this much work can keep busy.
int threads_for(int64_t work, int most_threads);

// Thread t starts on the t-th part of the tasks, so it finds its rows of the previous kernel in its
// own cache. Results must not depend on which thread runs a task. Rethrows a task's exception.
void run_tasks(const Tasks& tasks, int threads);

// Memory for the length of a scope, aligned to a cache line and not cleared. Each thread reuses its
// own.
class Scratch {
 public:
  explicit Scratch(int64_t n_floats);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  float* const floats;
};

}  // namespace vsm
