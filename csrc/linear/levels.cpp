#include "cpu/levels.h"

#include "linear/kernels.h"

namespace vsm::linear {

const Kernels& kernels_for(const char* level) {
  [[maybe_unused]] const vsm::Kernels* const chosen = &vsm::kernels_for(level);
#ifdef VSM_X86_LEVELS
  if (chosen == &avx512::kKernels) return avx512::kLinearKernels;
  if (chosen == &avx2::kKernels) return avx2::kLinearKernels;
#endif
  return baseline::kLinearKernels;
}

}  // namespace vsm::linear
