// Checked views of the arrays that Python passes to kernels, in host or device memory.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace vsm {

namespace py = pybind11;

inline void require(bool holds, const std::string& requirement) {
  if (!holds) throw std::invalid_argument(requirement);
}

// An array's shape, or what is asked of it: there, -1 allows any extent.
struct Extents {
  Extents(int64_t rows) : sizes{rows}, count(1) {}
  Extents(int64_t rows, int64_t columns) : sizes{rows, columns}, count(2) {}
  Extents(int64_t blocks, int64_t rows, int64_t columns) : sizes{blocks, rows, columns}, count(3) {}
  int64_t operator[](int axis) const { return sizes[axis]; }

  int64_t sizes[3];
  size_t count;
};

template <typename T>
struct ArrayView {
  T* data;
  Extents shape;

  int64_t rows() const { return shape[0]; }
};

struct ArrayFacts {
  std::string type;  // Such as <f4.
  std::vector<int64_t> shape;
  uintptr_t address;
  bool is_contiguous, is_read_only;
};

inline std::optional<ArrayFacts> host_facts(const py::handle& value) {
  if (!py::isinstance<py::array>(value)) return {};
  const auto array = py::reinterpret_borrow<py::array>(value);
  const py::dtype type = array.dtype();
  return ArrayFacts{{type.byteorder() == '>' ? '>' : '<', type.kind(),
                     static_cast<char>('0' + std::min<int64_t>(type.itemsize(), 9))},
                    {array.shape(), array.shape() + array.ndim()},
                    reinterpret_cast<uintptr_t>(array.data()),
                    (array.flags() & py::array::c_style) != 0,
                    !array.writeable()};
}

inline std::optional<ArrayFacts> device_facts(const py::handle& value) {
  if (!py::hasattr(value, "__cuda_array_interface__")) return {};
  const py::dict description = value.attr("__cuda_array_interface__");
  ArrayFacts facts;
  facts.type = description["typestr"].cast<std::string>();
  if (facts.type[0] == '|') facts.type[0] = '<';
  for (const auto& extent : description["shape"]) facts.shape.push_back(extent.cast<int64_t>());
  std::tie(facts.address, facts.is_read_only) =
      description["data"].cast<std::pair<uintptr_t, bool>>();
  facts.is_contiguous = !description.contains("strides") || description["strides"].is_none();
  return facts;
}

struct Memory {
  std::optional<ArrayFacts> (*facts_of)(const py::handle&);

  // Never converts or copies: a kernel must write to the caller's own array.
  template <typename T>
  ArrayView<T> view(const py::handle& array, const char* name, Extents extents) const {
    const auto need = [&](bool holds, const char* fault, const std::string& detail = "") {
      if (!holds) throw std::invalid_argument(name + (fault + detail));
    };
    const std::optional<ArrayFacts> facts = facts_of(array);
    need(facts.has_value(), " is not an array on this device");
    const char kind = std::is_same_v<const T, const bool> ? 'b'
                      : std::is_floating_point_v<T>       ? 'f'
                      : std::is_signed_v<T>               ? 'i'
                                                          : 'u';
    const std::string type = {'<', kind, static_cast<char>('0' + sizeof(T))};
    need(facts->type == type, " must have type ", type);
    need(facts->is_contiguous, " must be contiguous");
    need(facts->shape.size() == extents.count, " has the wrong shape");
    for (size_t i = 0; i < extents.count; ++i) {
      need(extents[i] == -1 || extents[i] == facts->shape[i], " has the wrong shape");
      extents.sizes[i] = facts->shape[i];
    }
    need(std::is_const_v<T> || !facts->is_read_only, " must be writable");
    need(facts->address % alignof(T) == 0, " must be aligned");
    return {reinterpret_cast<T*>(facts->address), extents};
  }
};

constexpr Memory kHost = {host_facts};
constexpr Memory kDevice = {device_facts};

// Gives NumPy the vector's memory, read as elements of type As.
template <typename As, typename T>
py::array_t<As> to_numpy(std::vector<T>&& values) {
  auto* owned = new std::vector<T>(std::move(values));
  const py::capsule owner(owned, [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
  return py::array_t<As>(owned->size() * sizeof(T) / sizeof(As),
                         reinterpret_cast<const As*>(owned->data()), owner);
}

}  // namespace vsm
