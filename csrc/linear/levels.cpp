#include "cpu/levels.h"

#include "linear/kernels.h"

namespace vsm::linear {

const Kernels& kernels_for(const char* level) {
  return VSM_AT_LEVEL(std::string(level), kLinearKernels);
}

}  // namespace vsm::linear
