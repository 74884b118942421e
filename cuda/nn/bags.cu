#include "cuda/nn/rows.cuh"
#include "nn/bags.h"

namespace vsm::cuda {

template <>
void run_job(const nn::ScoreRows& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::SumRows& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::SpreadRows& job, const Queue& queue) {
  run_by_rows(job, queue);
}

}  // namespace vsm::cuda
