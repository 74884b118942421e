#include "nn/convolution.h"

#include "cpu/nn/tasks.h"
#include "nn/pooling.h"

namespace vsm::VSM_LEVEL {

template <>
void run_job(const nn::Convolve& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::ConvolveToInputs& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::ConvolveToFilters& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::PoolForward& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::PoolBackward& job, int threads) {
  run_by_rows(job, threads);
}

}  // namespace vsm::VSM_LEVEL
