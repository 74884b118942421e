// The jobs of nn/ on a GPU.
#pragma once

#include "cuda/launch.h"

namespace vsm::cuda {

// The files of this folder specialise it for each job. It returns once the work is queued.
template <typename Job>
void run_job(const Job& job, const Queue& queue);

}  // namespace vsm::cuda
