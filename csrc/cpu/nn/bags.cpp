#include "nn/bags.h"

#include "cpu/nn/tasks.h"

namespace vsm::VSM_LEVEL {

template <>
void run_job(const nn::ScoreRows& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::SumRows& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::SpreadRows& job, int threads) {
  run_by_rows(job, threads);
}

}  // namespace vsm::VSM_LEVEL
