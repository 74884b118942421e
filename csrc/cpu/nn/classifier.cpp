#include "nn/classifier.h"

#include "cpu/nn/tasks.h"

namespace vsm::VSM_LEVEL {

template <>
void run_job(const nn::LookUpWords& job, int threads) {
  run_by_rows(job, threads);
}

// On one thread, since every row adds to the whole of the bias's gradient.
template <>
void run_job(const nn::ClassLoss& job, int) {
  run_by_rows(job, 1);
}

}  // namespace vsm::VSM_LEVEL
