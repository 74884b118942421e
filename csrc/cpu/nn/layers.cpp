#include "cpu/nn/tasks.h"
#include "nn/dropout.h"

namespace vsm::VSM_LEVEL {

template <>
void run_job(const nn::Dropout& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::SpreadDropout& job, int threads) {
  run_by_rows(job, threads);
}

}  // namespace vsm::VSM_LEVEL
