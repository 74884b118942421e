#include "cuda/nn/rows.cuh"
#include "nn/bags.h"
#include "nn/summed_rows.h"

namespace vsm::cuda {

template <>
void run_job(const nn::ScoreRows& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::SumRows& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::SpreadRows& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::SumMarkedRows& job, const Queue& queue) {
  run_by_rows(job, queue);
}

namespace {

struct MoveAndClearMarkedRows : nn::MoveMarkedRows {
  VSM_DEVICE void run(int64_t i, const Team<1>& team) const {
    MoveMarkedRows::run(i, team);
    clear(i, team);
  }
};

}  // namespace

template <>
void run_job(const nn::MoveMarkedRows& job, const Queue& queue) {
  run_by_rows(MoveAndClearMarkedRows{job}, queue);
}

}  // namespace vsm::cuda
