// The runtime's calls that streams.py answers.
#include "cuda_runtime.h"

#define PY_SSIZE_T_CLEAN
#include <Python.h>

namespace {

// Calls a function of streams.py. If `result` is given, the function returns an integer for it.
template <typename... Arguments>
cudaError_t call_streams(int* result, const char* function, const char* format,
                         Arguments... arguments) {
  static thread_local std::string message;
  const PyGILState_STATE gil = PyGILState_Ensure();
  PyObject* const module = PyImport_ImportModule("tests.cuda_shim.streams");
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
  return call_streams(nullptr, "queue_kernel", "Ky#", reinterpret_cast<unsigned long long>(stream),
                      arguments.data(), static_cast<Py_ssize_t>(arguments.size()));
}

cudaError_t cudaGetDevice(int* device) { return call_streams(device, "current_device", nullptr); }

cudaError_t cudaSetDevice(int device) { return call_streams(nullptr, "set_device", "i", device); }

cudaError_t cudaMemsetAsync(void* memory, int value, size_t size, cudaStream_t stream) {
  std::string arguments;
  shim::append_argument(arguments, memory);
  if (const cudaError_t error = shim::queue_work(stream, arguments)) return error;
  memset(memory, value, size);
  return cudaSuccess;
}
