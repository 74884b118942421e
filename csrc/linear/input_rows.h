// The input table of a trained classifier, in each of the forms that it takes.
#pragma once

#include <cstdint>
#include <span>

#include "linear/kernels.h"

namespace vsm::linear {

// Any number of threads may use one at once.
class InputRows {
 public:
  InputRows(int64_t n_rows, int32_t dim) : n_rows(n_rows), dim(dim) {}
  virtual ~InputRows() = default;

  // Writes the sum of these rows to the `dim` floats of `sum`.
  virtual void sum(std::span<const uint32_t> ids, float* sum) const = 0;
  virtual void prefetch(uint32_t id) const = 0;

  const int64_t n_rows;
  const int32_t dim;
};

class DenseRows final : public InputRows {
 public:
  DenseRows(const Table& table, int64_t n_rows, const Kernels& kernels)
      : InputRows(n_rows, table.dim), table_(table), kernels_(kernels) {}

  void sum(std::span<const uint32_t> ids, float* sum) const override;
  void prefetch(uint32_t id) const override;

 private:
  Table table_;
  const Kernels& kernels_;
};

// Product quantisation: each part of a row is one of the 256 centroids of that part.
struct ProductCodes {
  static constexpr int64_t kCentroids = 256;

  const uint8_t* codes;    // A row of parts for each row of the table.
  const float* centroids;  // Part after part. The last part may be the shortest.
  int32_t part_size;
  const uint8_t* norm_codes;  // If not null, a row is multiplied by one of `norms`.
  const float* norms;
};

class QuantizedRows final : public InputRows {
 public:
  QuantizedRows(const ProductCodes& codes, int64_t n_rows, int32_t dim)
      : InputRows(n_rows, dim), codes_(codes), n_parts_((dim - 1) / codes.part_size + 1) {}

  void sum(std::span<const uint32_t> ids, float* sum) const override;
  void prefetch(uint32_t id) const override;

 private:
  ProductCodes codes_;
  int64_t n_parts_;
};

// Each row's products with the output rows, worked out when the row is first used. Scores are
// linear in the rows, so a model with few labels need read only these, which fit in a cache.
class ProjectedRows final : public InputRows {
 public:
  static constexpr int32_t kMostOutputs = 8;

  // `outputs` are padded. `products` starts as zeros, with n_outputs for each row of `rows`.
  ProjectedRows(const InputRows& rows, const float* outputs, int32_t n_outputs, uint32_t* products,
                const Kernels& kernels)
      : InputRows(rows.n_rows, n_outputs),
        rows_(rows),
        outputs_(outputs),
        products_(products),
        kernels_(kernels) {}

  void sum(std::span<const uint32_t> ids, float* sum) const override;
  void prefetch(uint32_t id) const override;

 private:
  bool is_known(uint32_t id) const;
  void project(std::span<const uint32_t> ids) const;

  const InputRows& rows_;
  const float* outputs_;
  uint32_t* products_;  // The bits of floats. None that is known is 0, since a zero is kept as -0.
  const Kernels& kernels_;
};

}  // namespace vsm::linear
