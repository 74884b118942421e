#include "cpu/nn/tasks.h"
#include "nn/cells.h"

namespace vsm::VSM_LEVEL {

template <>
void run_job(const nn::CellForward& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::CellBackward& job, int threads) {
  run_by_rows(job, threads);
}

}  // namespace vsm::VSM_LEVEL
