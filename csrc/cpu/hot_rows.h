// A thread's own copy of the first rows of a table, which are those of the most frequent words, or
// the top of the tree. Cores that shared them would do little but hand them to each other.
#pragma once

#include <algorithm>

#include "cpu/aligned_floats.h"
#include "cpu/kernels.h"

namespace vsm {

class HotRows {
 public:
  HotRows(float* table, int32_t stride, uint32_t n_rows)
      : table_(table), stride_(stride), n_rows_(n_rows), copy_(size()) {
    std::copy_n(table, size(), copy_.data());
  }

  ThreadTable view() { return {table_, stride_, copy_.data(), n_rows_}; }

  // To average the threads' copies, call this on all of them, and then add_change on all. Going by
  // changes leaves every bit of a row that none has trained.
  void to_change(float share) {
    float* const values = copy_.data();
    for (size_t i = 0; i < size(); ++i) values[i] = share * (values[i] - table_[i]);
  }

  void add_change() {
    const float* const change = copy_.data();
    for (size_t i = 0; i < size(); ++i) table_[i] += change[i];
  }

 private:
  size_t size() const { return size_t{n_rows_} * stride_; }

  float* table_;
  int32_t stride_;
  uint32_t n_rows_;
  AlignedFloats copy_;
};

}  // namespace vsm
