// Matrix products on one thread, for kernels that do more with a block while it is in the cache.
//
// A sum is always taken in the order of its terms, so a row of a result does not depend on the
// other rows, or on how the product is cut into blocks.
#pragma once

#include "cpu/simd.h"
#include "nn/matmul.h"

namespace vsm::VSM_LEVEL {

// A tile of sums fills three quarters of the registers.
constexpr int kTileRows = 6, kPanelVectors = kRegisters / 8, kPanelWidth = kPanelVectors * kLanes;

constexpr int64_t packed_size(int64_t depth, int64_t columns) {
  return (columns + kPanelWidth - 1) / kPanelWidth * kPanelWidth * depth;
}

// Lays a right-hand factor out as panels[panel][depth][kPanelWidth], padded with zeros.
void pack(const nn::Matrix& right, int64_t depth, int64_t columns, float* panels);

// With `panels` in place of `product.right`.
void multiply_packed(const nn::Matmul& product, const float* panels);

void multiply(const nn::Matmul& product);

}  // namespace vsm::VSM_LEVEL
