#include "nn/bags.h"

#include "cpu/nn/tasks.h"
#include "nn/summed_rows.h"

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

template <>
void run_job(const nn::SumMarkedRows& job, int threads) {
  run_by_rows(job, threads);
}

namespace {

struct ClearMarkedRows : nn::MoveMarkedRows {
  static constexpr bool kScatters = false;

  VSM_INLINE void run(int64_t i, const Team& team) const { clear(i, team); }
};

}  // namespace

// Every thread reads every row, so clearing takes a second pass.
template <>
void run_job(const nn::MoveMarkedRows& job, int threads) {
  run_by_rows(job, threads);
  run_by_rows(ClearMarkedRows{job}, threads);
}

}  // namespace vsm::VSM_LEVEL
