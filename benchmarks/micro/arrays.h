// Aligned arrays that last as long as the benchmarks that use them.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

namespace vsm {

class Arrays {
 public:
  template <typename T = float>
  T* make(size_t size, T value = T(0.25)) {
    T* const array = static_cast<T*>(std::aligned_alloc(64, (size * sizeof(T) + 63) / 64 * 64));
    std::fill_n(array, size, value);
    owned_.emplace_back(array, std::free);
    return array;
  }

  template <typename Make>
  auto* generate(size_t size, Make value_at) {
    auto* const array = make(size, decltype(value_at(0)){});
    for (size_t i = 0; i < size; ++i) array[i] = value_at(i);
    return array;
  }

 private:
  std::vector<std::shared_ptr<void>> owned_;
};

}  // namespace vsm
