#pragma once

#include "bindings/arrays.h"
#include "nn/bags.h"

namespace vsm::nn {

// Takes a call's arguments in order. Braces fix that order in a job's reader.
class Arguments {
 public:
  Arguments(const py::tuple& values, const Memory& memory) : values_(values), memory_(memory) {}

  py::handle next() {
    require(at_ < values_.size(), "too few arguments");
    return values_[at_++];
  }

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
    Arguments parts(next().cast<py::tuple>(), memory_);
    const auto count = parts.number<int64_t>(), width = parts.number<int64_t>();
    if (parts.values_[3].is_none()) {
      require(!(needs_items && parts.values_[2].is_none()), "the bags need items");
      return {count, {parts.optional<const int32_t>("items", {count, width}), {}, {}, width}};
    }
    return {count,
            {parts.array<const int32_t>("items", {-1}), parts.array<const int64_t>("offsets", {-1}),
             parts.array<const int32_t>("chosen", {count}), width}};
  }

 private:
  py::tuple values_;
  const Memory& memory_;
  size_t at_ = 0;
};

}  // namespace vsm::nn
