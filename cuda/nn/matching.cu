#include "cuda/nn/rows.cuh"
#include "nn/matching.h"
#include "nn/word_sums.h"

namespace vsm::cuda {

template <>
void run_job(const nn::UnitRows& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::UnitRowsGradient& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::ExponentiateCosines& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::MatchingLoss& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::WeighMarkedRows& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::WeighMarkedGradient& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::SumWords& job, const Queue& queue) {
  run_by_rows(job, queue);
}

}  // namespace vsm::cuda
