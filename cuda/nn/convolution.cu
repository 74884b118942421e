#include "cuda/nn/rows.cuh"
#include "nn/convolution.h"
#include "nn/pooling.h"

namespace vsm::cuda {

template <>
void run_job(const nn::Convolve& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::ConvolveToInputs& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::ConvolveToFilters& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::PoolForward& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::PoolBackward& job, const Queue& queue) {
  run_by_rows(job, queue);
}

}  // namespace vsm::cuda
