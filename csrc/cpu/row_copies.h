// One worker's private copies of the rows that it changes, to be added to the table later.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/aligned_floats.h"
#include "cpu/kernels.h"

namespace vsm {

class RowCopies {
 public:
  RowCopies(float* table, int32_t stride, size_t n_owners);

  // The address holds until `clear`.
  float* of(uint32_t row);
  void clear();

  // Each row has one owner, so owners may change the table at the same time.
  CopiedRows owned_by(size_t owner) const;

 private:
  // Apart in memory from those of other workers.
  struct alignas(128) Copies : std::vector<RowCopy> {};

  RowCopy& slot_of(uint32_t row);
  float* add(uint32_t row, RowCopy& slot);

  float* table_;
  int32_t stride_;
  size_t size_ = 0;
  std::vector<RowCopy> slots_;  // An empty one has no values.
  std::vector<Copies> by_owner_;
  std::vector<AlignedFloats> blocks_;
};

}  // namespace vsm
