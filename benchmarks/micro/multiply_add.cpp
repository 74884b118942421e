// Compiled once for each SIMD level.
#include "cpu/simd.h"

namespace vsm::VSM_LEVEL {

// Does nothing but independent multiply-adds, and returns how many operations they were.
double multiply_add(int rounds, float* result) {
  constexpr int kChains = kLanes == 16 ? 16 : 12;
  Floats chains[kChains];
  VSM_UNROLL for (int i = 0; i < kChains; ++i) chains[i] = splat(*result + i);
  for (int round = 0; round < rounds; ++round) {
    VSM_UNROLL for (Floats& chain : chains) chain = chain * 0.5f + 1.0f;
  }
  VSM_UNROLL for (const Floats& chain : chains)* result += sum_lanes(chain);
  return 2.0 * rounds * kChains * kLanes;
}

}  // namespace vsm::VSM_LEVEL
