#include "nn/tokens.h"

#include "cpu/nn/tasks.h"

namespace vsm::VSM_LEVEL {

template <>
void run_job(const nn::ReadTokens& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::HashHistory& job, int threads) {
  run_by_rows(job, threads);
}

}  // namespace vsm::VSM_LEVEL
