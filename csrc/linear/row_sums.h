// Sums and products of a table's rows, at one SIMD level.
#pragma once

#include "cpu/simd.h"
#include "linear/kernels.h"

namespace vsm::VSM_LEVEL {

constexpr int kMostVectors = 8;  // Of a row, that are held in registers at once.

template <int Count>
struct VectorCount {
  static constexpr int kValue = Count;
};

// Calls body(VectorCount<n>, first) on runs of n vectors, from number `first`, that make `total`.
template <int Count = kMostVectors, typename Body>
VSM_INLINE void in_runs(int total, const Body& body, int first = 0) {
  for (; total - first >= Count; first += Count) body(VectorCount<Count>{}, first);
  if constexpr (Count > 1) {
    if (first < total) in_runs<Count - 1>(total, body, first);
  }
}

// How many rows ahead to ask for, so that about as many lines are on their way as a core allows.
VSM_INLINE size_t rows_ahead(int64_t row_bytes) { return 2 + 2048 / (row_bytes + 64); }

// In vectors of `Width` floats, which is at most table.dim. A row's last vector may overlap the one
// before it, so nothing beyond the row is read.
template <int Width>
VSM_INLINE void sum_in_vectors(const linear::Table table, const uint32_t* ids, size_t count,
                               float* sum) {
  typedef float Vector __attribute__((vector_size(Width * 4)));
  const size_t ahead = rows_ahead(table.row_bytes);
  in_runs((table.dim + Width - 1) / Width, [&](auto n, int first) VSM_INLINE_LAMBDA {
    constexpr int kCount = decltype(n)::kValue;
    const int end = (first + kCount) * Width;
    const int last = (end < table.dim ? end : table.dim) - Width;
    const auto column = [&](int i) { return i == kCount - 1 ? last : (first + i) * Width; };
    Vector sums[kCount] = {};
    for (size_t at = 0; at < count; ++at) {
      const char* const row = table.data + ids[at] * table.row_bytes;
      const char* const later =
          table.data + ids[at + ahead < count ? at + ahead : at] * table.row_bytes;
      for (int i = 0; i < kCount; ++i) {
        if (i * Width % kFloatsPerLine == 0) __builtin_prefetch(later + column(i) * 4);
        Vector values;
        __builtin_memcpy(&values, row + column(i) * 4, sizeof values);
        sums[i] += values;
      }
    }
    for (int i = 0; i < kCount; ++i) __builtin_memcpy(sum + column(i), &sums[i], sizeof(Vector));
  });
}

inline void sum_table_rows(const linear::Table& table, const uint32_t* ids, size_t count,
                           float* sum) {
  if (table.dim >= kLanes) {
    sum_in_vectors<kLanes>(table, ids, count, sum);
  } else if (table.dim >= 4) {
    sum_in_vectors<4>(table, ids, count, sum);
  } else {
    sum_in_vectors<1>(table, ids, count, sum);
  }
}

// The products of `vector` with row_at(0) ... row_at(count - 1), and zeros to fill the last vector.
template <typename RowAt>
VSM_INLINE void multiply_each(const RowAt& row_at, size_t count, int32_t stride,
                              const float* vector, float* products) {
  for (size_t first = 0; first < count; first += kLanes) {
    Floats sums[kLanes] = {};
    for (size_t i = 0; i < kLanes && first + i < count; ++i) {
      const float* const row = row_at(first + i);
      Floats sum = {};
      for (int32_t at = 0; at < stride; at += kLanes) sum += load(row + at) * load(vector + at);
      sums[i] = sum;
    }
    store(products + first, sum_each(sums));
  }
}

inline void multiply_rows(const float* rows, size_t count, int32_t stride, const float* vector,
                          float* products) {
  if (count == 1) {  // A node of a tree.
    Floats sum = {};
    for (int32_t at = 0; at < stride; at += kLanes) sum += load(rows + at) * load(vector + at);
    *products = sum_lanes(sum);
  } else {
    multiply_each([&](size_t i) { return rows + i * stride; }, count, stride, vector, products);
  }
}

}  // namespace vsm::VSM_LEVEL
