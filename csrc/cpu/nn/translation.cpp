#include "nn/translation.h"

#include "cpu/nn/tasks.h"

namespace vsm::VSM_LEVEL {

template <>
void run_job(const nn::SumPairs& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::SpreadPairs& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::MarginLoss& job, int threads) {
  run_by_rows(job, threads);
}

}  // namespace vsm::VSM_LEVEL
