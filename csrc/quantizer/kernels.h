// The inner loops of k-means for a product quantiser, at each SIMD level.
#pragma once

#include <stdint.h>

namespace vsm::quantizer {

constexpr int kCentroids = 256;  // So that a code is a byte.
constexpr int kBlock = 64;       // Points that the kernels take together.

// Coordinate j of point i is values[j * stride + i]. The stride is a multiple of kBlock, and the
// kernels read and write that many points.
struct Points {
  const float* values;
  int64_t stride;
  int64_t width;
};

struct Kernels {
  // The first of the nearest of kCentroids rows of `width` floats, for each point.
  void (*nearest)(const Points&, const float* centroids, int32_t* codes);
  // Lowers each point's squared distance to that from `centroid`, and sums them for each block.
  void (*approach)(const Points&, const float* centroid, float* distances, float* block_sums);
};

}  // namespace vsm::quantizer

namespace vsm::baseline {
extern const quantizer::Kernels kQuantizerKernels;
}
namespace vsm::avx2 {
extern const quantizer::Kernels kQuantizerKernels;
}
namespace vsm::avx512 {
extern const quantizer::Kernels kQuantizerKernels;
}
