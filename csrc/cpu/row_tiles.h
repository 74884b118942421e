// Work on whole rows, a tile at a time. A tile is as many vectors as fit in registers.
#pragma once

#include "cpu/simd.h"

namespace vsm::VSM_LEVEL {

// Calls body<Tile>(column) for as few tiles as cover `width` floats, a multiple of kLanes.
template <int Tile = 8, typename Body>
VSM_INLINE void for_each_tile(int64_t width, const Body& body, int64_t column = 0) {
  for (; column + Tile * kLanes <= width; column += Tile * kLanes) {
    body.template operator()<Tile>(column);
  }
  if constexpr (Tile > 1) {
    if (column < width) for_each_tile<Tile - 1>(width, body, column);
  }
}

// `row + column`, hidden from the optimiser. GCC would otherwise give each vector of the tile an
// offset of its own, and run out of registers.
template <typename Float>
VSM_INLINE Float* tile_at(Float* row, int64_t column) {
  Float* start = row + column;
  asm("" : "+r"(start));
  return start;
}

template <int Tile>
VSM_INLINE void load_tile(const float* row, Floats (&tile)[Tile]) {
  VSM_UNROLL for (int t = 0; t < Tile; ++t) tile[t] = load(row + t * kLanes);
}

template <int Tile>
VSM_INLINE void store_tile(float* row, const Floats (&tile)[Tile]) {
  VSM_UNROLL for (int t = 0; t < Tile; ++t) store(row + t * kLanes, tile[t]);
}

template <int Tile>
VSM_INLINE void scale_tile(Floats (&tile)[Tile], float factor) {
  VSM_UNROLL for (int t = 0; t < Tile; ++t) tile[t] *= factor;
}

template <int Tile>
VSM_INLINE void add_to_tile(Floats (&tile)[Tile], const float* row) {
  VSM_UNROLL for (int t = 0; t < Tile; ++t) tile[t] += load(row + t * kLanes);
}

template <int Tile>
VSM_INLINE void add_to_row(float* row, const Floats (&tile)[Tile]) {
  VSM_UNROLL for (int t = 0; t < Tile; ++t) {
    store(row + t * kLanes, load(row + t * kLanes) + tile[t]);
  }
}

// The lanes of the result add up to `sum`'s plus the dot product.
template <int Tile>
VSM_INLINE Floats add_dot_product(Floats sum, const Floats (&tile)[Tile], const float* row) {
  VSM_UNROLL for (int t = 0; t < Tile; ++t) sum += tile[t] * load(row + t * kLanes);
  return sum;
}

}  // namespace vsm::VSM_LEVEL
