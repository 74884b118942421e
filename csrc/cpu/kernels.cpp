// Compiled once for each SIMD level.
#include "cpu/kernels.h"

#include "cpu/half_tiles.h"
#include "cpu/halves.h"
#include "cpu/row_changes.h"
#include "cpu/sparse_product.h"
#include "cpu/team.h"
#include "cpu/word2vec_stretch.h"

namespace vsm::VSM_LEVEL {

struct Runner {
  // A copy of the job cannot alias the rows, so its fields stay in registers.
  template <typename Job>
  __attribute__((flatten)) static void run(const Job& shared, const Share& share) {
    const Job job = shared;
    const Team team = {share.owner, share.n_owners - 1};
    for (int64_t row = share.first; row < share.end; ++row) job.run(row, team);
  }
};

constexpr Kernels kKernels = {train_stretch,
                              to_changes,
                              add_changes,
                              multiply_sparse,
                              widen,
                              multiply_halves,
                              nn::Kernels<Share>::of<Runner>()};

}  // namespace vsm::VSM_LEVEL
