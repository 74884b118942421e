#include "cpu/nn/matmul.h"

#include "cpu/nn/tasks.h"
#include "cpu/nn/transpose.h"

namespace vsm::VSM_LEVEL {
namespace {

using nn::Matmul;
using nn::Matrix;

// A packed block stays in the second-level cache, and a tile's left rows in the first.
constexpr int64_t kBlockDepth = 256, kBlockColumns = 4 * kPanelWidth, kBlockRows = 1024;
constexpr int64_t kTransposedRows = 384;
constexpr int64_t kMultiplicationsPerRead = 6;  // In the time that another kernel reads a float.

VSM_INLINE Piece<false> piece_at(int64_t column, int64_t columns) {
  return {column, static_cast<int>(most_of(0, least_of(kLanes, columns - column)))};
}

// Up to kLanes columns of a transposed matrix, whose rows in memory they are.
void pack_transposed(const Matrix& right, int64_t depth, int64_t columns, float* out,
                     int64_t out_stride) {
  int64_t k = 0;
  for (; columns >= kLanes && k + kLanes <= depth; k += kLanes) {
    Floats square[kLanes];
    VSM_UNROLL for (int i = 0; i < kLanes; ++i) square[i] = load(right.from(k, i).data);
    transpose(square);
    VSM_UNROLL for (int i = 0; i < kLanes; ++i) store(out + (k + i) * out_stride, square[i]);
  }
  for (; k < depth; k += kLanes) {
    Floats square[kLanes] = {};
    for (int i = 0; i < least_of(kLanes, columns); ++i) {
      square[i] = piece_at(k, depth).load(right.from(0, i).data);
    }
    transpose(square);
    for (int i = 0; i < least_of(kLanes, depth - k); ++i) {
      store(out + (k + i) * out_stride, square[i]);
    }
  }
}

// At most Rows rows, and columns that need Vectors vectors. `product.right` has whole vectors.
template <int Rows, int Vectors>
void multiply_tile(const Matmul& product) {
  const bool is_whole = product.columns == Vectors * kLanes;
  const Piece<false> last = piece_at((Vectors - 1) * kLanes, product.columns);
  const float* left[Rows];
  Floats sums[Rows][Vectors];
  VSM_UNROLL for (int y = 0; y < Rows; ++y) {
    const int64_t row = least_of(y, product.rows - 1);  // A spare row repeats the last.
    const float* const start = product.adds ? product.out + row * product.out_stride : product.bias;
    left[y] = product.left.from(row, 0).data;
    VSM_UNROLL for (int x = 0; x < Vectors; ++x) {
      sums[y][x] = !start                        ? Floats{}
                   : is_whole || x < Vectors - 1 ? load(start + x * kLanes)
                                                 : last.load(start);
    }
  }
  const int64_t left_step = product.left.column_stride, right_step = product.right.row_stride;
  const float* right = product.right.data;
  for (int64_t at = 0, k = product.depth; k > 0; --k, at += left_step, right += right_step) {
    Floats factors[Vectors];
    VSM_UNROLL for (int x = 0; x < Vectors; ++x) factors[x] = load_once(right + x * kLanes);
    VSM_UNROLL for (int y = 0; y < Rows; ++y) {
      const Floats factor = splat(left[y][at]);
      VSM_UNROLL for (int x = 0; x < Vectors; ++x) sums[y][x] += factor * factors[x];
    }
  }
  VSM_UNROLL for (int y = 0; y < Rows; ++y) {
    if (y >= product.rows) break;
    float* const out = product.out + y * product.out_stride;
    VSM_UNROLL for (int x = 0; x < Vectors; ++x) {
      is_whole || x < Vectors - 1 ? store(out + x * kLanes, sums[y][x])
                                  : last.store(out, sums[y][x]);
    }
  }
}

template <int Vectors = kPanelVectors>
VSM_INLINE void multiply_any_tile(const Matmul& tile) {
  if constexpr (Vectors > 1) {
    if (tile.columns <= (Vectors - 1) * kLanes) return multiply_any_tile<Vectors - 1>(tile);
  }
  if (tile.rows > 4) return multiply_tile<kTileRows, Vectors>(tile);
  tile.rows > 2 ? multiply_tile<4, Vectors>(tile) : multiply_tile<2, Vectors>(tile);
}

VSM_INLINE Matmul part_of(const Matmul& whole, int64_t row, int64_t most_rows, int64_t column,
                          int64_t most_columns) {
  Matmul part = whole;
  part.rows = least_of(most_rows, whole.rows - row);
  part.columns = least_of(most_columns, whole.columns - column);
  part.left = whole.left.from(row, 0);
  part.right = whole.right.from(0, column);
  part.bias = whole.bias ? whole.bias + column : nullptr;
  part.out += row * whole.out_stride + column;
  return part;
}

// Without `panels`, the right-hand factor is read where it lies.
void multiply_tiles(const Matmul& product, const float* panels) {
  for (int64_t row = 0, n_rows; row < product.rows; row += n_rows) {
    // Two rows alone would wait for the latency of each sum, so the last eight go as two fours.
    const int64_t rows_left = product.rows - row;
    n_rows = rows_left > kTileRows && rows_left <= 8 ? 4 : kTileRows;
    for (int64_t column = 0; column < product.columns; column += kPanelWidth) {
      Matmul tile = part_of(product, row, n_rows, column, kPanelWidth);
      if (panels) tile.right = {panels + column * product.depth, kPanelWidth, 1};
      multiply_any_tile(tile);
    }
  }
}

// Calls body(part) for even parts of the sums, which add up in `out`.
template <typename Body>
VSM_INLINE void each_part_of_depth(const Matmul& whole, const Body& body) {
  const int64_t n_parts = most_of(1, groups_of(kBlockDepth, whole.depth));
  const int64_t step = groups_of(kLanes, groups_of(n_parts, whole.depth)) * kLanes;
  int64_t k = 0;
  do {
    Matmul part = whole;
    part.depth = least_of(step, whole.depth - k);
    part.left = whole.left.from(0, k);
    part.right = whole.right.from(k, 0);
    part.adds |= k > 0;
    body(part);
  } while ((k += step) < whole.depth);
}

void multiply_blocks(const Matmul& product) {
  const Scratch panels(kBlockDepth * kBlockColumns);
  const bool is_read_once = product.rows <= kTileRows && product.right.column_stride == 1;
  for (int64_t column = 0; column < product.columns; column += kBlockColumns) {
    const Matmul block = part_of(product, 0, product.rows, column, kBlockColumns);
    if (is_read_once && block.columns % kLanes == 0) {
      multiply_tiles(block, nullptr);
      continue;
    }
    each_part_of_depth(block, [&](const Matmul& part) {
      pack(part.right, part.depth, part.columns, panels.floats);
      multiply_tiles(part, panels.floats);
    });
  }
}

// A tile would take a few floats from each of hundreds of lines, which often share a set of the
// cache. So a block of the left-hand factor is turned first.
void multiply_transposed(const Matmul& product) {
  constexpr int64_t kStride = kBlockDepth + kFloatsPerLine;
  const Scratch rows(kTransposedRows * kStride);
  const int64_t step = groups_of(groups_of(kTransposedRows, product.rows), product.rows);
  for (int64_t row = 0; row < product.rows; row += step) {
    each_part_of_depth(part_of(product, row, step, 0, product.columns), [&](Matmul part) {
      for (int64_t k = 0; k < part.depth; k += kLanes) {
        pack_transposed(part.left.from(0, k), part.rows, part.depth - k, rows.floats + k, kStride);
      }
      part.left = {rows.floats, kStride, 1};
      multiply_blocks(part);
    });
  }
}

}  // namespace

void pack(const Matrix& right, int64_t depth, int64_t columns, float* panels) {
  for (int64_t first = 0; first < columns; first += kPanelWidth) {
    float* const panel = panels + first * depth;
    if (right.column_stride != 1) {
      for (int64_t x = 0; x < kPanelWidth; x += kLanes) {
        pack_transposed(right.from(0, first + x), depth, columns - first - x, panel + x,
                        kPanelWidth);
      }
      continue;
    }
    const bool is_whole = first + kPanelWidth <= columns;
    for (int64_t k = 0; k < depth; ++k) {
      const float* const row = right.from(k, 0).data;
      VSM_UNROLL for (int x = 0; x < kPanelWidth; x += kLanes) {
        const Floats values = is_whole               ? load(row + first + x)
                              : first + x >= columns ? Floats{}
                                                     : piece_at(first + x, columns).load(row);
        store(panel + k * kPanelWidth + x, values);
      }
    }
  }
}

void multiply_packed(const Matmul& product, const float* panels) {
  multiply_tiles(product, panels);
}

void multiply(const Matmul& product) {
  const bool is_transposed = product.left.column_stride > 1 && product.rows > kTileRows;
  is_transposed ? multiply_transposed(product) : multiply_blocks(product);
}

// Threads take whole rows where there are enough, since the kernels before and after do too.
template <>
void run_job(const Matmul& job, int most_threads) {
  constexpr int64_t kFewestRows = 8 * kTileRows;  // Each block of rows packs the same panels.
  if (job.rows == 0 || job.columns == 0) return;
  const int64_t work = (job.rows / kMultiplicationsPerRead + 1) * job.depth * job.columns;
  const int threads = threads_for(work, most_threads);
  const int64_t n_panels = groups_of(kPanelWidth, job.columns);
  const bool is_tall = job.rows >= kFewestRows * threads && 8 * job.rows >= job.columns;
  const int64_t n_across = is_tall ? 1 : least_of(threads, n_panels);
  const int64_t threads_down = threads / n_across;
  const int64_t n_down = threads_down * groups_of(kBlockRows * threads_down, job.rows);
  in_parallel(n_down * n_across, work, threads, [&](int64_t task) {
    const int64_t y = task % n_down, x = task / n_down;
    const int64_t row = job.rows * y / n_down, n_rows = job.rows * (y + 1) / n_down - row;
    const int64_t first = n_panels * x / n_across, end = n_panels * (x + 1) / n_across;
    multiply(part_of(job, row, n_rows, first * kPanelWidth, (end - first) * kPanelWidth));
  });
}

template <>
void run_job(const nn::AddColumnSums& job, int threads) {
  const float one = 1;
  run_job(Matmul{.rows = 1,
                 .depth = job.rows,
                 .columns = job.columns,
                 .left = {&one, 0, 0},
                 .right = {job.values, job.columns, 1},
                 .bias = nullptr,
                 .out = job.sums,
                 .out_stride = job.columns,
                 .adds = true},
          threads);
}

}  // namespace vsm::VSM_LEVEL
