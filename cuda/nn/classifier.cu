#include "cuda/nn/rows.cuh"
#include "nn/classifier.h"

namespace vsm::cuda {

template <>
void run_job(const nn::LookUpWords& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::ClassLoss& job, const Queue& queue) {
  run_by_rows(job, queue);
}

}  // namespace vsm::cuda
