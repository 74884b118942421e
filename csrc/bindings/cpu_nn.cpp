#include <pybind11/stl.h>

#include "bindings/nn/dcnn.h"
#include "bindings/nn/jobs.h"
#include "cpu/nn/jobs.h"

namespace vsm {
namespace {

using LevelAndThreads = std::pair<std::string, int>;

template <typename Job>
void run(const Job& job, const LevelAndThreads& where) {
  require(where.second > 0, "threads must be positive");
  const py::gil_scoped_release unlocked;
  run_job(job, where.first, where.second);
}

// A matrix whose rows or whose columns lie side by side.
nn::Matrix factor_from(const py::array& array, int64_t rows, int64_t columns) {
  require(array.dtype().equal(py::dtype::of<float>()), "a factor must have type <f4");
  require(array.ndim() == 2 && array.shape(0) == rows && array.shape(1) == columns,
          "a factor has the wrong shape");
  constexpr py::ssize_t kSize = sizeof(float);
  const auto bits = reinterpret_cast<uintptr_t>(array.data()) | array.strides(0) | array.strides(1);
  require(bits % kSize == 0, "a factor must be aligned");
  const nn::Matrix matrix = {static_cast<const float*>(array.data()),
                             rows > 1 ? array.strides(0) / kSize : 1,
                             columns > 1 ? array.strides(1) / kSize : 1};
  require(array.size() == 0 || matrix.row_stride == 1 || matrix.column_stride == 1,
          "a factor must be contiguous along one axis");
  return matrix;
}

void matmul(const LevelAndThreads& where, const py::array& left, const py::array& right,
            py::handle bias, py::handle out_array, bool adds) {
  require(!adds || bias.is_none(), "a product that is added has no bias");
  const auto out = kHost.view<float>(out_array, "out", {-1, -1});
  const int64_t rows = out.rows(), depth = right.shape(0), columns = out.shape[1];
  run(nn::Matmul{.rows = rows,
                 .depth = depth,
                 .columns = columns,
                 .left = factor_from(left, rows, depth),
                 .right = factor_from(right, depth, columns),
                 .bias = bias.is_none() ? nullptr
                                        : kHost.view<const float>(bias, "bias", {columns}).data,
                 .out = out.data,
                 .out_stride = columns,
                 .adds = adds},
      where);
}

template <typename Job>
void bind_for_cpu_only(py::module_& module, const char* name, Job (*read)(nn::Arguments&)) {
  module.def(name, [read](const LevelAndThreads& where, const py::args& values) {
    nn::Arguments arguments(values, kHost);
    run(read(arguments), where);
  });
}

}  // namespace

void bind_nn(py::module_& module) {
  module.def("matmul", &matmul);
  bind_for_cpu_only(module, "dcnn_gradient", nn::dcnn_gradient);
  bind_for_cpu_only(module, "full_convolution_backward", nn::full_convolution_backward);
  nn::bind_jobs<LevelAndThreads>(
      module, kHost, [](const auto& job, const LevelAndThreads& where) { run(job, where); });
}

}  // namespace vsm
