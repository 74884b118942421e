#pragma once

#include "bindings/arrays.h"
#include "nn/bags.h"
#include "nn/dropout.h"

namespace vsm::nn {

// Takes a call's arguments in order. Braces fix that order in a job's reader.
class Arguments {
 public:
  Arguments(const py::tuple& values, const Memory& memory) : values_(values), memory_(memory) {}

  py::handle next() {
    require(at_ < values_.size(), "too few arguments");
    return values_[at_++];
  }

  size_t size() const { return values_.size(); }

  // The items of the next argument, which is a tuple.
  Arguments nested() { return {next().cast<py::tuple>(), memory_}; }

  template <typename T>
  T number() {
    return next().cast<T>();
  }

  template <typename T = const float>
  ArrayView<T> view(const char* name, Extents extents) {
    return memory_.view<T>(next(), name, extents);
  }

  template <typename T = const float>
  T* array(const char* name, Extents extents) {
    return view<T>(name, extents).data;
  }

  template <typename T = const float>
  T* optional(const char* name, Extents extents) {
    const py::handle value = next();
    return value.is_none() ? nullptr : memory_.view<T>(value, name, extents).data;
  }

  // From (count, width, items, offsets, chosen).
  std::pair<int64_t, Bags> bags(bool needs_items = true) {
    Arguments parts = nested();
    const auto count = parts.number<int64_t>(), width = parts.number<int64_t>();
    if (parts.values_[3].is_none()) {
      require(!(needs_items && parts.values_[2].is_none()), "the bags need items");
      return {count, {parts.optional<const int32_t>("items", {count, width}), {}, {}, width}};
    }
    return {count,
            {parts.array<const int32_t>("items", {-1}), parts.array<const int64_t>("offsets", {-1}),
             parts.array<const int32_t>("chosen", {count}), width}};
  }

  // From (rate, key, period).
  DropoutMask dropout_mask() {
    Arguments parts = nested();
    const auto rate = parts.number<double>();
    require(rate >= 0 && rate < 1, "the rate must be in [0, 1)");
    return {parts.number<uint64_t>(), static_cast<uint32_t>(rate * 0x1p32),
            static_cast<float>(1 / (1 - rate)), parts.number<uint32_t>()};
  }

 private:
  py::tuple values_;
  const Memory& memory_;
  size_t at_ = 0;
};

inline int64_t typical_size(const Bags& bags) { return bags.offsets ? bags.width / 4 : bags.width; }

}  // namespace vsm::nn
