#include "cuda/nn/rows.cuh"
#include "nn/translation.h"

namespace vsm::cuda {

template <>
void run_job(const nn::SumPairs& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::SpreadPairs& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::MarginLoss& job, const Queue& queue) {
  run_by_rows(job, queue);
}

}  // namespace vsm::cuda
