// Compiled once for each SIMD level.
#include "cpu/kernels.h"

#include "cpu/doc2vec_epoch.h"
#include "cpu/half_tiles.h"
#include "cpu/halves.h"
#include "cpu/row_changes.h"
#include "cpu/sparse_product.h"
#include "cpu/word2vec_stretch.h"

namespace vsm::VSM_LEVEL {

constexpr Kernels kKernels = {train_stretch,   infer_document, to_changes,     add_changes,
                              multiply_sparse, widen,          multiply_halves};

}  // namespace vsm::VSM_LEVEL
