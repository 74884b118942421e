#include "cpu/nn/tasks.h"
#include "nn/direct.h"
#include "nn/losses.h"

namespace vsm::VSM_LEVEL {

template <>
void run_job(const nn::SoftmaxLoss& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::LogisticLoss& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::DrawNoise& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::DrawStratifiedNoise& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::ScoreDirect& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::SpreadDirect& job, int threads) {
  run_by_rows(job, threads);
}

}  // namespace vsm::VSM_LEVEL
