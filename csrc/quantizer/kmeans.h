// k-means over a few columns of a matrix: one part of a product quantiser (Jégou et al. 2011).
#pragma once

#include <cstdint>
#include <string>

#include "quantizer/kernels.h"

namespace vsm::quantizer {

// `width` adjacent columns of a matrix whose rows have `dim` floats.
struct Columns {
  const float* first;
  int64_t n_rows;
  int64_t dim;
  int64_t width;
};

// Throws std::invalid_argument unless this processor runs `level`.
const Kernels& kernels_at(const std::string& level);

// Writes kCentroids rows of `width` floats. The first is zero, so that zeros stay exact.
void train_centroids(const Columns& columns, uint64_t seed, const Kernels& kernels,
                     float* centroids);

// Writes the code of row i to codes[i * stride].
void encode(const Columns& columns, const float* centroids, const Kernels& kernels, uint8_t* codes,
            int64_t stride);

}  // namespace vsm::quantizer
