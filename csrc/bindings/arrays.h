// Checked views of the arrays that Python passes to kernels, in host or device memory.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace vsm {

namespace py = pybind11;

inline void require(bool holds, const std::string& requirement) {
  if (!holds) throw std::invalid_argument(requirement);
}

template <typename T>
struct ArrayView {
  T* data;
  std::vector<int64_t> shape;

  int64_t rows() const { return shape[0]; }
};

// NumPy and CuPy describe their arrays in the same terms, under different attribute names.
struct Memory {
  const char* interface;

  // Never converts or copies: a kernel must write to the caller's own array. An extent of -1
  // allows any.
  template <typename T>
  ArrayView<T> view(const py::handle& array, const std::string& name,
                    const std::vector<int64_t>& extents) const {
    require(py::hasattr(array, interface), name + " is not an array on this device");
    const py::dict description = array.attr(interface);
    const char kind = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
    const std::string type = {'<', kind, static_cast<char>('0' + sizeof(T))};
    require(description["typestr"].cast<std::string>() == type, name + " must have type " + type);
    require(!description.contains("strides") || description["strides"].is_none(),
            name + " must be contiguous");
    ArrayView<T> result;
    for (const auto& extent : description["shape"]) result.shape.push_back(extent.cast<int64_t>());
    bool fits = result.shape.size() == extents.size();
    for (size_t i = 0; fits && i < extents.size(); ++i) {
      fits = extents[i] == -1 || extents[i] == result.shape[i];
    }
    require(fits, name + " has the wrong shape");
    const auto [address, read_only] = description["data"].cast<std::pair<uintptr_t, bool>>();
    require(std::is_const_v<T> || !read_only, name + " must be writable");
    require(address % alignof(T) == 0, name + " must be aligned");
    result.data = reinterpret_cast<T*>(address);
    return result;
  }
};

constexpr Memory kHost = {"__array_interface__"};
constexpr Memory kDevice = {"__cuda_array_interface__"};

// Gives NumPy the vector's memory, read as elements of type As.
template <typename As, typename T>
py::array_t<As> to_numpy(std::vector<T>&& values) {
  auto* owned = new std::vector<T>(std::move(values));
  const py::capsule owner(owned, [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
  return py::array_t<As>(owned->size() * sizeof(T) / sizeof(As),
                         reinterpret_cast<const As*>(owned->data()), owner);
}

}  // namespace vsm
