// Keeping the best scores of each query, with a block of threads for each.
#pragma once

#include "common/top_k.h"
#include "cuda/launch.h"

namespace vsm::cuda {

void merge_top_k(const TopKJob& job, const Queue& queue);

}  // namespace vsm::cuda
