// The jobs of nn/ on the CPU. A result does not depend on the number of threads.
#pragma once

#include <string>

#include "cpu/levels.h"

namespace vsm {

// The files of this folder specialise these for each job.
namespace baseline {
template <typename Job>
void run_job(const Job& job, int threads);
}
namespace avx2 {
template <typename Job>
void run_job(const Job& job, int threads);
}
namespace avx512 {
template <typename Job>
void run_job(const Job& job, int threads);
}

template <typename Job>
void run_job(const Job& job, const std::string& level, int threads) {
  VSM_AT_LEVEL(level, run_job(job, threads));
}

}  // namespace vsm
