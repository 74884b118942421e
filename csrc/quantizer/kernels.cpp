// Compiled once for each SIMD level. Each lane has a point of its own.
#include "quantizer/kernels.h"

#include "cpu/simd.h"

namespace vsm::VSM_LEVEL {
namespace {

using quantizer::kBlock;
using quantizer::kCentroids;
using quantizer::Points;

constexpr int kVectors = 4;  // Independent comparisons, which hide each other's latency.

VSM_INLINE Floats squared_distances(const float* points, int64_t stride, int64_t width,
                                    const float* centroid) {
  Floats difference = load(points) - centroid[0];
  Floats sum = difference * difference;
  for (int64_t axis = 1; axis < width; ++axis) {
    difference = load(points + axis * stride) - centroid[axis];
    sum += difference * difference;
  }
  return sum;
}

VSM_INLINE void nearest_of_width(const Points& points, int64_t width, const float* centroids,
                                 int32_t* codes) {
  for (int64_t first = 0; first < points.stride; first += kVectors * kLanes) {
    Floats least[kVectors];
    Ints best[kVectors] = {};
    for (Floats& distances : least) distances = splat(__builtin_inff());
    for (int32_t code = 0; code < kCentroids; ++code) {
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i) {
        const Floats distances = squared_distances(points.values + first + i * kLanes,
                                                   points.stride, width, centroids + code * width);
        const Ints is_nearer = distances < least[i];
        least[i] = is_nearer ? distances : least[i];
        best[i] = is_nearer ? code + Ints{} : best[i];
      }
    }
    __builtin_memcpy(codes + first, best, sizeof best);
  }
}

// With a constant width the points stay in registers.
void nearest(const Points& points, const float* centroids, int32_t* codes) {
  if (points.width == 1) return nearest_of_width(points, 1, centroids, codes);
  if (points.width == 2) return nearest_of_width(points, 2, centroids, codes);
  if (points.width == 4) return nearest_of_width(points, 4, centroids, codes);
  nearest_of_width(points, points.width, centroids, codes);
}

void approach(const Points& points, const float* centroid, float* distances, float* block_sums) {
  for (int64_t first = 0; first < points.stride; first += kBlock) {
    Floats sum = {};
    for (int64_t at = first; at < first + kBlock; at += kLanes) {
      const Floats fresh =
          squared_distances(points.values + at, points.stride, points.width, centroid);
      const Floats known = load(distances + at);
      const Floats least = fresh < known ? fresh : known;
      store(distances + at, least);
      sum += least;
    }
    block_sums[first / kBlock] = sum_lanes(sum);
  }
}

}  // namespace

constexpr quantizer::Kernels kQuantizerKernels = {nearest, approach};

}  // namespace vsm::VSM_LEVEL
