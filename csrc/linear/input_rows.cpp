#include "linear/input_rows.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace vsm::linear {
namespace {

void prefetch_bytes(const void* start, int64_t size) {
  const char* const bytes = static_cast<const char*>(start);
  for (int64_t at = 0; at < size; at += 64) __builtin_prefetch(bytes + at);
  __builtin_prefetch(bytes + size - 1);
}

}  // namespace

void DenseRows::sum(std::span<const uint32_t> ids, float* sum) const {
  kernels_.sum_rows(table_, ids.data(), ids.size(), sum);
}

void DenseRows::prefetch(uint32_t id) const {
  prefetch_bytes(table_.data + id * table_.row_bytes, dim * sizeof(float));
}

void QuantizedRows::sum(std::span<const uint32_t> ids, float* sum) const {
  std::fill_n(sum, dim, 0.0f);
  for (const uint32_t id : ids) prefetch(id);
  for (const uint32_t id : ids) {
    const uint8_t* code = codes_.codes + id * n_parts_;
    const float norm = codes_.norm_codes ? codes_.norms[codes_.norm_codes[id]] : 1.0f;
    for (int64_t first = 0; first < dim; first += codes_.part_size) {
      const int64_t size = std::min<int64_t>(codes_.part_size, dim - first);
      const float* const centroid = codes_.centroids + first * codes_.kCentroids + *code++ * size;
      for (int64_t i = 0; i < size; ++i) sum[first + i] += norm * centroid[i];
    }
  }
}

void QuantizedRows::prefetch(uint32_t id) const {
  prefetch_bytes(codes_.codes + id * n_parts_, n_parts_);
}

void ProjectedRows::sum(std::span<const uint32_t> ids, float* sum) const {
  for (const uint32_t id : ids) prefetch(id);
  std::vector<uint32_t> unknown;
  for (const uint32_t id : ids) {
    if (!is_known(id)) unknown.push_back(id);
  }
  if (!unknown.empty()) project(unknown);
  for (int32_t output = 0; output < dim; ++output) {
    float total = 0;
    for (const size_t id : ids) {
      total +=
          std::bit_cast<float>(__atomic_load_n(&products_[id * dim + output], __ATOMIC_RELAXED));
    }
    sum[output] = total;
  }
}

void ProjectedRows::prefetch(uint32_t id) const {
  __builtin_prefetch(&products_[size_t{id} * dim]);
}

// A row's first product is written last. Threads that both work out a row write the same numbers.
bool ProjectedRows::is_known(uint32_t id) const {
  return __atomic_load_n(&products_[size_t{id} * dim], __ATOMIC_ACQUIRE) != 0;
}

void ProjectedRows::project(std::span<const uint32_t> ids) const {
  constexpr size_t kAhead = 6;
  std::vector<float> row(padded(rows_.dim));
  float products[padded(kMostOutputs)];
  for (size_t i = 0; i < std::min(kAhead, ids.size()); ++i) rows_.prefetch(ids[i]);
  for (size_t i = 0; i < ids.size(); ++i) {
    if (i + kAhead < ids.size()) rows_.prefetch(ids[i + kAhead]);
    rows_.sum(ids.subspan(i, 1), row.data());
    kernels_.multiply(outputs_, dim, row.size(), row.data(), products);
    for (int32_t output = dim - 1; output >= 0; --output) {
      const uint32_t bits =
          std::bit_cast<uint32_t>(products[output] == 0 ? -0.0f : products[output]);
      __atomic_store_n(&products_[size_t{ids[i]} * dim + output], bits, __ATOMIC_RELEASE);
    }
  }
}

}  // namespace vsm::linear
