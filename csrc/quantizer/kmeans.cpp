#include "quantizer/kmeans.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "common/random.h"
#include "cpu/levels.h"

namespace vsm::quantizer {
namespace {

constexpr int kIterations = 10;

// The columns as the kernels read them. The padding lies at zero, on the first centroid.
struct Transposed {
  explicit Transposed(const Columns& columns)
      : stride((columns.n_rows + kBlock - 1) / kBlock * kBlock),
        width(columns.width),
        values(stride * width) {
    for (int64_t row = 0; row < columns.n_rows; ++row) {
      for (int64_t axis = 0; axis < width; ++axis) {
        values[axis * stride + row] = columns.first[row * columns.dim + axis];
      }
    }
  }

  Points points() const { return {values.data(), stride, width}; }

  int64_t stride;
  int64_t width;
  std::vector<float> values;
};

// An index, with probability in proportion to its weight.
size_t draw(std::span<const float> weights, uint64_t bits) {
  double remaining = std::accumulate(weights.begin(), weights.end(), 0.0) * (bits >> 11) * 0x1p-53;
  size_t index = 0;
  while (index + 1 < weights.size() && (remaining -= weights[index]) >= 0) ++index;
  return index;
}

// k-means++ (Arthur and Vassilvitskii 2007), which gives rare large rows centroids of their own.
void choose_seeds(const Points& points, uint64_t seed, const Kernels& kernels, float* centroids) {
  std::vector<float> distances(points.stride, std::numeric_limits<float>::infinity());
  std::vector<float> block_sums(points.stride / kBlock);
  for (int code = 1; code < kCentroids; ++code) {
    float* centroid = centroids + code * points.width;
    kernels.approach(points, centroid - points.width, distances.data(), block_sums.data());
    size_t point = draw(block_sums, random_bits(seed, 2 * code)) * kBlock;
    point += draw({distances.data() + point, kBlock}, random_bits(seed, 2 * code + 1));
    for (int64_t axis = 0; axis < points.width; ++axis) {
      centroid[axis] = points.values[axis * points.stride + point];
    }
  }
}

void move_to_means(const Points& points, const std::vector<int32_t>& codes, float* centroids) {
  int64_t sizes[kCentroids] = {};
  for (const int32_t code : codes) ++sizes[code];
  for (int64_t axis = 0; axis < points.width; ++axis) {
    double sums[kCentroids] = {};
    const float* values = points.values + axis * points.stride;
    for (int64_t point = 0; point < points.stride; ++point) sums[codes[point]] += values[point];
    for (int code = 1; code < kCentroids; ++code) {
      if (sizes[code]) centroids[code * points.width + axis] = sums[code] / sizes[code];
    }
  }
}

}  // namespace

const Kernels& kernels_at(const std::string& level) {
  return VSM_AT_LEVEL(level, kQuantizerKernels);
}

void train_centroids(const Columns& columns, uint64_t seed, const Kernels& kernels,
                     float* centroids) {
  std::fill_n(centroids, kCentroids * columns.width, 0.0f);
  if (columns.n_rows == 0) return;
  const Transposed transposed(columns);
  const Points points = transposed.points();
  choose_seeds(points, seed, kernels, centroids);
  std::vector<int32_t> codes(points.stride);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    kernels.nearest(points, centroids, codes.data());
    move_to_means(points, codes, centroids);
  }
}

void encode(const Columns& columns, const float* centroids, const Kernels& kernels, uint8_t* codes,
            int64_t stride) {
  const Transposed transposed(columns);
  std::vector<int32_t> nearest(transposed.stride);
  kernels.nearest(transposed.points(), centroids, nearest.data());
  for (int64_t row = 0; row < columns.n_rows; ++row) codes[row * stride] = nearest[row];
}

}  // namespace vsm::quantizer
