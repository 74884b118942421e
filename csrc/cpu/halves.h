// float16 to float32. NumPy converts a number at a time, which would be most of a search's cost.
#pragma once

#include <stdint.h>

namespace vsm::VSM_LEVEL {

// The numbers must be finite. The compiler vectorises this.
inline void widen(const int16_t* halves, int64_t count, float* floats) {
  for (int64_t i = 0; i < count; ++i) {
    const uint32_t sign = static_cast<uint32_t>(halves[i]) & 0x80000000u, rest = halves[i] & 0x7FFF;
    // Adding and then taking away the least normal number keeps denormals out of the arithmetic.
    const uint32_t is_tiny = rest < 0x400;
    const float sum = __builtin_bit_cast(float, (rest << 13) + ((112 + is_tiny) << 23));
    const float size = sum - __builtin_bit_cast(float, -is_tiny & 113u << 23);
    floats[i] = __builtin_bit_cast(float, __builtin_bit_cast(uint32_t, size) | sign);
  }
}

}  // namespace vsm::VSM_LEVEL
