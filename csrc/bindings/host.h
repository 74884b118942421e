// Shorthand for the bindings of code that runs only on the CPU.
#pragma once

#include <span>

#include "bindings/arrays.h"

namespace vsm {

template <typename T>
std::span<T> span_of(const py::handle& array, const char* name, int64_t size = -1) {
  const auto view = kHost.view<T>(array, name, {size});
  return {view.data, static_cast<size_t>(view.rows())};
}

template <typename T>
T* optional_data(const py::handle& array, const char* name, int64_t size = -1) {
  return array.is_none() ? nullptr : span_of<T>(array, name, size).data();
}

template <typename Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release unlocked;
  return work();
}

}  // namespace vsm
