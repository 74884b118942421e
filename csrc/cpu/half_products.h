// Sharing the products of queries with float16 rows among threads.
#pragma once

#include <algorithm>

#include "cpu/aligned_floats.h"
#include "cpu/kernels.h"
#include "cpu/threads.h"

namespace vsm {

// The result does not depend on the number of threads.
inline void multiply_halves(const HalfProducts& job, const Kernels& kernels, int most_threads) {
  constexpr int64_t kWorkPerThread = 1 << 23;  // Several times what it costs to start one.
  constexpr int64_t kReadingWork = 3;          // Reading a row costs as much as so many queries.
  const int64_t work = job.n_rows * job.dim * (job.n_queries + kReadingWork);
  const int threads = std::clamp<int64_t>(work / kWorkPerThread, 1, most_threads);
  run_threads(threads, [&](int thread) {
    AlignedFloats scratch(job.n_queries * (job.dim + HalfProducts::kLeastDim));
    const int64_t first = job.n_rows * thread / threads;
    const int64_t end = job.n_rows * (thread + 1) / threads;
    kernels.multiply_halves(job, first, end, scratch.data());
  });
}

}  // namespace vsm
