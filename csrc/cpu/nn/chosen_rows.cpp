#include "cpu/nn/chosen_rows.h"

#include "cpu/nn/matmul.h"
#include "cpu/nn/tasks.h"

namespace vsm::VSM_LEVEL {
namespace {

constexpr int kDotRows = kRegisters / 8, kDotColumns = 4;

using DotColumns = const float* [kDotColumns];

// `next` are rows of the right-hand factor to fetch meanwhile.
template <int Rows, bool Prefetches>
VSM_INLINE void dot_tile(const ChosenRows<const float>& left, int64_t first,
                         const DotColumns& right, const DotColumns& next, int64_t dim, float* out,
                         int64_t out_stride) {
  constexpr int kVectors = groups_of(kLanes, Rows * kDotColumns);
  const float* rows[Rows];
  VSM_UNROLL for (int y = 0; y < Rows; ++y) rows[y] = left[first + y];
  Floats sums[kVectors * kLanes];
  VSM_UNROLL for (int i = 0; i < kVectors * kLanes; ++i) sums[i] = Floats{};
  Team::each(dim, [&](auto at) VSM_INLINE_LAMBDA {
    Floats factors[kDotColumns];
    VSM_UNROLL for (int x = 0; x < kDotColumns; ++x) {
      factors[x] = at.count == kLanes ? load_once(right[x] + at.offset) : at.load(right[x]);
      if constexpr (Prefetches) __builtin_prefetch(next[x] + at.offset, 0, 2);
    }
    VSM_UNROLL for (int y = 0; y < Rows; ++y) {
      const Floats factor = at.count == kLanes ? load_once(rows[y] + at.offset) : at.load(rows[y]);
      VSM_UNROLL for (int x = 0; x < kDotColumns; ++x) {
        sums[y * kDotColumns + x] += factor * factors[x];
      }
    }
  });
  float dots[kVectors * kLanes];
  VSM_UNROLL for (int i = 0; i < kVectors; ++i) {
    store(dots + i * kLanes, sum_each(sums + i * kLanes));
  }
  VSM_UNROLL for (int y = 0; y < Rows; ++y) {
    __builtin_memcpy(out + (first + y) * out_stride, dots + y * kDotColumns,
                     kDotColumns * sizeof(float));
  }
}

template <bool Prefetches, int Rows = kDotRows>
VSM_INLINE void dot_any_tile(const ChosenRows<const float>& left, int64_t first,
                             const DotColumns& right, const DotColumns& next, int64_t dim,
                             float* out, int64_t out_stride) {
  if constexpr (Rows > 1) {
    if (left.count - first < Rows) {
      return dot_any_tile<Prefetches, Rows - 1>(left, first, right, next, dim, out, out_stride);
    }
  }
  dot_tile<Rows, Prefetches>(left, first, right, next, dim, out, out_stride);
}

// A few rows of add_weighted_rows, and a run of its terms.
struct WeightedTile {
  float* out[kTileRows];
  const float* next_out[kTileRows];
  const float* weights[kTileRows];
  int64_t step;
  const float* const* terms;
  int64_t n_terms;
};

// Only the last vector may be short, with `count` floats.
template <int Rows, int Vectors, bool IsWhole>
VSM_INLINE void add_weighted_panel(const WeightedTile& tile, int64_t column, int count) {
  const Piece<IsWhole> last = {column + (Vectors - 1) * kLanes, count};
  Floats sums[Rows][Vectors];
  VSM_UNROLL for (int y = 0; y < Rows; ++y) {
    VSM_UNROLL for (int x = 0; x < Vectors; ++x) {
      sums[y][x] = Floats{};
      if (x * kLanes % kFloatsPerLine == 0) {
        __builtin_prefetch(tile.next_out[y] + column + x * kLanes, 0, 2);
      }
    }
  }
  const int64_t step = tile.step;
  for (int64_t k = 0, at = 0; k < tile.n_terms; ++k, at += step) {
    const float* const term = tile.terms[k];
    Floats factors[Vectors];
    VSM_UNROLL for (int x = 0; x < Vectors; ++x) {
      factors[x] =
          IsWhole || x < Vectors - 1 ? load_once(term + column + x * kLanes) : last.load(term);
    }
    VSM_UNROLL for (int y = 0; y < Rows; ++y) {
      const Floats weight = splat(tile.weights[y][at]);
      VSM_UNROLL for (int x = 0; x < Vectors; ++x) sums[y][x] += weight * factors[x];
    }
  }
  VSM_UNROLL for (int y = 0; y < Rows; ++y) {
    float* const row = tile.out[y];
    VSM_UNROLL for (int x = 0; x < Vectors - 1; ++x) {
      Piece<true>{column + x * kLanes, kLanes}.add(row, sums[y][x]);
    }
    last.add(row, sums[y][Vectors - 1]);
  }
}

template <int Rows, int Vectors = kPanelVectors>
VSM_INLINE void add_weighted_end(const WeightedTile& tile, int64_t column, int n_left) {
  if constexpr (Vectors > 1) {
    if (n_left <= (Vectors - 1) * kLanes) {
      return add_weighted_end<Rows, Vectors - 1>(tile, column, n_left);
    }
  }
  add_weighted_panel<Rows, Vectors, false>(tile, column, n_left - (Vectors - 1) * kLanes);
}

template <int Rows = kTileRows>
void add_weighted_tile(const WeightedTile& tile, int64_t n_rows, int64_t dim) {
  if constexpr (Rows > 1) {
    if (n_rows < Rows) return add_weighted_tile<Rows - 1>(tile, n_rows, dim);
  }
  int64_t column = 0;
  for (; column + kPanelWidth <= dim; column += kPanelWidth) {
    add_weighted_panel<Rows, kPanelVectors, true>(tile, column, kLanes);
  }
  if (column < dim) add_weighted_end<Rows>(tile, column, static_cast<int>(dim - column));
}

}  // namespace

void dot_rows(const ChosenRows<const float>& left, const ChosenRows<const float>& right,
              int64_t dim, float* out, int64_t out_stride) {
  if (left.count == 0) return;
  for (int64_t column = 0; column < right.count; column += kDotColumns) {
    DotColumns columns, next;
    VSM_UNROLL for (int x = 0; x < kDotColumns; ++x) {  // A spare column repeats the last.
      columns[x] = right[least_of(column + x, right.count - 1)];
      next[x] = right[least_of(column + x + 2 * kDotColumns, right.count - 1)];
    }
    dot_any_tile<true>(left, 0, columns, next, dim, out + column, out_stride);
    for (int64_t row = kDotRows; row < left.count; row += kDotRows) {
      dot_any_tile<false>(left, row, columns, next, dim, out + column, out_stride);
    }
  }
}

void add_weighted_rows(const ChosenRows<float>& out, const ChosenRows<const float>& weights,
                       int64_t step, const ChosenRows<const float>& terms, int64_t dim) {
  constexpr int64_t kMostTerms = 64;  // They stay in the cache for all the rows of `out`.
  const float* some_terms[kMostTerms];
  WeightedTile tile;
  tile.step = step;
  tile.terms = some_terms;
  for (int64_t first = 0; first < terms.count; first += kMostTerms) {
    tile.n_terms = least_of(kMostTerms, terms.count - first);
    for (int64_t k = 0; k < tile.n_terms; ++k) some_terms[k] = terms[first + k];
    for (int64_t row = 0; row < out.count; row += kTileRows) {
      const int64_t n_rows = least_of(kTileRows, out.count - row);
      for (int y = 0; y < n_rows; ++y) {
        tile.out[y] = out[row + y];
        tile.next_out[y] = out[least_of(row + y + kTileRows, out.count - 1)];
        tile.weights[y] = weights[row + y] + first * step;
      }
      add_weighted_tile(tile, n_rows, dim);
    }
  }
}

}  // namespace vsm::VSM_LEVEL
