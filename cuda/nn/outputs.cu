#include "cuda/nn/rows.cuh"
#include "nn/direct.h"
#include "nn/losses.h"

namespace vsm::cuda {

template <>
void run_job(const nn::SoftmaxLoss& job, const Queue& queue) {
  constexpr int64_t kLongRow = 1024;
  job.bags.width >= kLongRow ? run_by_long_rows(job, queue) : run_by_rows(job, queue);
}

template <>
void run_job(const nn::LogisticLoss& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::DrawNoise& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::DrawStratifiedNoise& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::ScoreDirect& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::SpreadDirect& job, const Queue& queue) {
  run_by_rows(job, queue);
}

}  // namespace vsm::cuda
