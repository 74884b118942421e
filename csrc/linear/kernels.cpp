// Compiled once for each SIMD level.
#include "linear/kernels.h"

#include "linear/row_sums.h"
#include "linear/step.h"

namespace vsm::VSM_LEVEL {

constexpr linear::Kernels kLinearKernels = {sum_table_rows, multiply_rows, train_example};

}  // namespace vsm::VSM_LEVEL
