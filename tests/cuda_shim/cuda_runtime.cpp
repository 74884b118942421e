// The runtime's calls that streams.py and counting.py answer.
#include "cuda_runtime.h"

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <cxxabi.h>

#include <memory>

namespace {

constexpr char kStreams[] = "tests.cuda_shim.streams";
constexpr char kCounting[] = "tests.cuda_shim.counting";

// If `result` is given, the function returns an integer for it.
template <typename... Arguments>
cudaError_t call_python(int* result, const char* module_name, const char* function,
                        const char* format, Arguments... arguments) {
  static thread_local std::string message;
  const PyGILState_STATE gil = PyGILState_Ensure();
  PyObject* const module = PyImport_ImportModule(module_name);
  PyObject* const value =
      module ? PyObject_CallMethod(module, function, format, arguments...) : nullptr;
  const bool failed = value == nullptr;
  if (failed) {
    PyObject* type;
    PyObject* error;
    PyObject* traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyObject* const text = PyObject_Str(error);
    message = PyUnicode_AsUTF8(text);
    for (PyObject* object : {type, error, traceback, text}) Py_XDECREF(object);
  } else if (result) {
    *result = PyLong_AsLong(value);
  }
  Py_XDECREF(value);
  Py_XDECREF(module);
  PyGILState_Release(gil);
  return failed ? message.c_str() : cudaSuccess;
}

}  // namespace

cudaError_t shim::queue_work(cudaStream_t stream, const std::string& arguments) {
  return call_python(nullptr, kStreams, "queue_kernel", "Ky#",
                     reinterpret_cast<unsigned long long>(stream), arguments.data(),
                     static_cast<Py_ssize_t>(arguments.size()));
}

cudaError_t shim::note_kernel(const std::type_info& first_argument, void* address,
                              const cudaLaunchConfig_t& config, const Work& work) {
  using Number = unsigned long long;
  const std::unique_ptr<char, void (*)(void*)> type(
      abi::__cxa_demangle(first_argument.name(), nullptr, nullptr, nullptr), free);
  const Number warps = Number{config.gridDim.x} * ((config.blockDim.x + 31) / 32);
  return call_python(nullptr, kCounting, "note_kernel", "sKKKK", type.get(),
                     reinterpret_cast<Number>(address), warps, Number{work.total},
                     Number{work.most_of_a_warp});
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) {
  return call_python(value, kCounting, "n_multiprocessors", nullptr);
}

cudaError_t cudaGetDevice(int* device) {
  return call_python(device, kStreams, "current_device", nullptr);
}

cudaError_t cudaSetDevice(int device) {
  return call_python(nullptr, kStreams, "set_device", "i", device);
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t size, cudaStream_t stream) {
  std::string arguments;
  shim::append_argument(arguments, memory);
  if (const cudaError_t error = shim::queue_work(stream, arguments)) return error;
  memset(memory, value, size);
  return call_python(nullptr, kCounting, "note_launch", "s", "memset");
}
