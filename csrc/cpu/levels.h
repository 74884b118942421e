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
