// Compiled once for each SIMD level.
#include "cpu/kernels.h"

#include "cpu/word2vec_stretch.h"

namespace vsm::VSM_LEVEL {

const Kernels kKernels = {train_stretch};

}  // namespace vsm::VSM_LEVEL
