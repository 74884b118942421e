// Sharing a job of nn/ among threads. The result does not depend on how many there are.
#pragma once

#include <algorithm>
#include <bit>

#include "cpu/kernels.h"
#include "cpu/threads.h"

namespace vsm {

constexpr int64_t kWorkPerThread = 1 << 21;  // Several times what it costs to start one.

template <typename Job>
void run_job(const Job& job, const Kernels& kernels, int most_threads) {
  const int worth =
      std::clamp<int64_t>(job.rows * job.work_per_row / kWorkPerThread, 1, most_threads);
  const int threads = Job::kScatters ? std::bit_floor<unsigned>(worth) : worth;
  run_threads(threads, [&](int thread) {
    const int64_t first = job.rows * thread / threads, end = job.rows * (thread + 1) / threads;
    kernels.nn.run(job, Job::kScatters ? Share{0, job.rows, thread, threads} : Share{first, end});
  });
}

}  // namespace vsm
