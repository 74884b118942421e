// Keeping the best scores of each query, with one block of threads for each, or with many.
#pragma once

#include "common/top_k.h"
#include "cuda/launch.h"

namespace vsm::cuda {

// Working memory on the device: for each query, the best k of each part of its columns.
struct TopKParts {
  float* scores;  // n_queries x count x k
  int64_t* rows;
  int64_t count;
};

// A block for each query.
void merge_top_k(const TopKJob& job, const Queue& queue);

// A block for each part of each query, and then one for each query to merge its parts.
void merge_top_k_in_parts(const TopKJob& job, const TopKParts& parts, const Queue& queue);

}  // namespace vsm::cuda
