// Types written on Python's own C interface, for methods that are called once a word.
// pybind11's dispatch would cost more than their work.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "bindings/host.h"

namespace vsm {

// The UTF-8 of a str, or the contents of a bytes.
inline std::string_view bytes_of(PyObject* text) {
  if (PyBytes_Check(text)) return {PyBytes_AS_STRING(text), size_t(PyBytes_GET_SIZE(text))};
  Py_ssize_t size;
  const char* const bytes = PyUnicode_AsUTF8AndSize(text, &size);
  if (!bytes) throw py::error_already_set();
  return {bytes, static_cast<size_t>(size)};
}

// Takes over a new reference from the C interface, where null means an error.
inline py::object owned(PyObject* object) {
  if (!object) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(object);
}

// A method's arguments, as METH_FASTCALL | METH_KEYWORDS passes them.
struct Call {
  PyObject* const* values;
  Py_ssize_t n_positional;
  PyObject* keywords;

  // One for each name, given by position or by that name. Those past `n_required` may be null.
  template <size_t N>
  std::array<PyObject*, N> named(const char* const (&names)[N], size_t n_required = N) const {
    std::array<PyObject*, N> found = {};
    if (static_cast<size_t>(n_positional) > N) refuse(names);
    std::copy_n(values, n_positional, found.begin());
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
      const std::string_view keyword = bytes_of(PyTuple_GET_ITEM(keywords, i));
      const size_t index = std::find(names, names + N, keyword) - names;
      if (index == N || found[index]) refuse(names);
      found[index] = values[n_positional + i];
    }
    if (std::count(found.begin(), found.begin() + n_required, nullptr) > 0) refuse(names);
    return found;
  }

 private:
  [[noreturn]] static void refuse(std::span<const char* const> names) {
    std::string message = "the arguments are:";
    for (const char* name : names) message.append(" ").append(name);
    throw py::type_error(message);
  }
};

// A new reference to what `work` returns, or null with its exception set as Python's error.
template <typename Work>
PyObject* catching(const Work& work) {
  try {
    return work().release().ptr();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
  return nullptr;
}

using MethodBody = py::object (*)(PyObject* self, const Call& call);

template <MethodBody Body>
PyObject* call_method(PyObject* self, PyObject* const* values, Py_ssize_t count,
                      PyObject* keywords) {
  return catching([&] { return Body(self, {values, count, keywords}); });
}

template <MethodBody Body>
PyMethodDef method(const char* name, const char* doc = nullptr) {
  const auto untyped = reinterpret_cast<void (*)()>(call_method<Body>);
  return {name, reinterpret_cast<PyCFunction>(untyped), METH_FASTCALL | METH_KEYWORDS, doc};
}

template <typename Function>
PyType_Slot slot(int name, Function* function) {
  return {name, reinterpret_cast<void*>(function)};
}

// A type that Python can subclass. An object has `size` bytes, and `item_size` more for each item.
inline PyTypeObject* new_type(const char* name, int size, int item_size,
                              std::vector<PyType_Slot> slots) {
  slots.push_back({});
  PyType_Spec spec = {name, size, item_size, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                      slots.data()};
  return reinterpret_cast<PyTypeObject*>(owned(PyType_FromSpec(&spec)).release().ptr());
}

inline py::handle handle_of(PyTypeObject* type) { return reinterpret_cast<PyObject*>(type); }

}  // namespace vsm
