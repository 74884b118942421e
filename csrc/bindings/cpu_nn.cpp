#include <pybind11/stl.h>

#include "bindings/nn_jobs.h"
#include "cpu/levels.h"
#include "cpu/nn.h"

namespace vsm {

void bind_nn(py::module_& module) {
  using LevelAndThreads = std::pair<std::string, int>;
  nn::bind_jobs<LevelAndThreads>(module, kHost, [](const auto& job, const LevelAndThreads& where) {
    require(where.second > 0, "threads must be positive");
    const py::gil_scoped_release unlocked;
    run_job(job, kernels_for(where.first), where.second);
  });
}

}  // namespace vsm
