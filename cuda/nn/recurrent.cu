#include "cuda/nn/rows.cuh"
#include "nn/cells.h"

namespace vsm::cuda {

template <>
void run_job(const nn::CellForward& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::CellBackward& job, const Queue& queue) {
  run_by_rows(job, queue);
}

}  // namespace vsm::cuda
