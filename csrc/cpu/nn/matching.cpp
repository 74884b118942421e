#include "nn/matching.h"

#include "cpu/nn/tasks.h"
#include "nn/word_sums.h"

namespace vsm::VSM_LEVEL {

template <>
void run_job(const nn::UnitRows& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::UnitRowsGradient& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::ExponentiateCosines& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::MatchingLoss& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::WeighMarkedRows& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::WeighMarkedGradient& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::SumWords& job, int threads) {
  run_by_rows(job, threads);
}

}  // namespace vsm::VSM_LEVEL
