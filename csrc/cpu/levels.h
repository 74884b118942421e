// Choosing a SIMD level at run time.
#pragma once

#include <string>
#include <vector>

#include "cpu/kernels.h"

namespace vsm {

// The levels that this build has and this processor runs, slowest first.
std::vector<std::string> supported_levels();

// These throw std::invalid_argument unless `level` is supported.
void require_supported(const std::string& level);
const Kernels& kernels_for(const std::string& level);

}  // namespace vsm

// Evaluates `expression` in the namespace of `level`, a std::string. It throws as those above do.
#ifdef VSM_X86_LEVELS
#define VSM_AT_LEVEL(level, expression)                                         \
  (vsm::require_supported(level), (level) == "avx512" ? vsm::avx512::expression \
                                  : (level) == "avx2" ? vsm::avx2::expression   \
                                                      : vsm::baseline::expression)
#else
#define VSM_AT_LEVEL(level, expression) (vsm::require_supported(level), vsm::baseline::expression)
#endif
