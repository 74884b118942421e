#include "cuda/nn/rows.cuh"
#include "nn/tokens.h"

namespace vsm::cuda {

template <>
void run_job(const nn::ReadTokens& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::HashHistory& job, const Queue& queue) {
  run_by_rows(job, queue);
}

}  // namespace vsm::cuda
