// The logistic function and its loss on whole vectors, to a relative error of about 1e-5.
#pragma once

#include "cpu/simd.h"

namespace vsm::VSM_LEVEL {

// e^-x for x >= 0. The result stops at 2^-40, which keeps denormals out of the updates.
VSM_INLINE Floats exp_negative(Floats x) {
  constexpr float kRounder = 12582912.0f;  // 1.5 * 2^23: adding it leaves the nearest integer.
  Floats power = x * -1.44269504f;
  power = power < -40.0f ? splat(-40.0f) : power;
  const Floats rounded = power + kRounder;
  const Floats f = power - (rounded - kRounder);
  const Floats square = f * f;
  const Floats fraction =
      (1.0f + 0.69312102f * f) + square * ((0.24022350f + 0.05592198f * f) + 0.00966637f * square);
  typedef uint32_t Bits __attribute__((vector_size(kLanes * 4)));
  return fraction * (Floats)(((Bits)rounded + 127) << 23);
}

// log(1 + x) for x in [0, 1].
VSM_INLINE Floats log_one_plus(Floats x) {
  const Floats high = (-0.02344366f * x + 0.10013973f) * x - 0.20907953f;
  return (((high * x + 0.32484958f) * x - 0.49931467f) * x + 0.99999058f) * x;
}

struct Logistic {
  Floats miss;  // 1 - sigmoid(margin)
  Floats loss;  // -log sigmoid(margin)
};

// A NaN margin gives a NaN loss, which is how divergence is noticed.
VSM_INLINE Logistic logistic(Floats margin) {
  const Floats size = (Floats)((Ints)margin & 0x7FFFFFFF);
  const Floats small = exp_negative(size);
  const Ints wrong = margin < 0.0f;
  return {(wrong ? splat(1.0f) : small) / (1.0f + small),
          log_one_plus(small) + (Floats)((Ints)size & wrong)};
}

// Returns rate * (label - sigmoid(score)), and adds to `losses`. Bit i of `positives` is the label
// of lane i. A lane whose bit is not in `used` gives zeros.
VSM_INLINE Floats gains_for(Floats scores, uint32_t positives, uint32_t used, float rate,
                            Floats& losses) {
  const Floats signs = lanes_of(positives) ? splat(1.0f) : splat(-1.0f);
  const Ints is_used = lanes_of(used);
  const Logistic result = logistic(signs * scores);
  losses += (Floats)((Ints)result.loss & is_used);
  return result.miss * (Floats)((Ints)(signs * rate) & is_used);
}

}  // namespace vsm::VSM_LEVEL
