// vsmcore._cuda. Its Python types are in _cuda.pyi.
#include <pybind11/stl.h>

#include "bindings/jobs.h"
#include "bindings/nn_jobs.h"
#include "cuda/nn.h"
#include "cuda/top_k.h"
#include "cuda/word2vec.h"

namespace vsm::cuda {
namespace {

// The device's number and the stream's address.
using QueueHandle = std::pair<int, uintptr_t>;

Queue read_queue(const QueueHandle& handle) {
  return {handle.first, reinterpret_cast<cudaStream_t>(handle.second)};
}

// As 1000 * major + 10 * minor. The driver's is 0 if there is none.
std::pair<int, int> versions() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  return {CUDART_VERSION, driver};
}

std::vector<std::string> device_names() {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) count = 0;
  std::vector<std::string> names;
  for (int device = 0; device < count; ++device) {
    cudaDeviceProp properties;
    check(cudaGetDeviceProperties(&properties, device));
    names.emplace_back(properties.name);
  }
  return names;
}

// The stretches are on the device, so they are trusted to lie in the text and to fit `crew.kept`.
void word2vec(py::handle rules, py::handle weights, py::handle text, py::handle stretch_array,
              py::handle crew, const QueueHandle& queue) {
  const Word2VecJob job = read_word2vec_job(rules, weights, text, kDevice, 4);
  const auto stretches = read_stretches(stretch_array, kDevice);
  const auto kept = kDevice.view<int32_t>(crew.attr("kept"), "kept", {-1, -1, 4});
  const auto progress = kDevice.view<double>(crew.attr("progress"), "progress", {3});
  const int warps_per_block = crew.attr("warps_per_block").cast<int>();
  require(warps_per_block > 0 && warps_per_block <= kMostWarpsPerBlock, "too many warps a block");
  const int32_t places = ring_size(job.window, kept.shape[1]);
  const Extents ring_shape = {kept.rows(), 2 * places, job.stride};
  float* const rings =
      job.parts ? kDevice.view<float>(crew.attr("rings"), "rings", ring_shape).data : nullptr;
  for (const void* array : {static_cast<void*>(job.input), static_cast<void*>(job.output),
                            static_cast<void*>(rings), static_cast<void*>(kept.data)}) {
    require(reinterpret_cast<uintptr_t>(array) % 16 == 0, "tables must be aligned to 16 bytes");
  }
  const Word2VecWork work = {stretches.data(),
                             static_cast<int64_t>(stretches.size()),
                             read_damping(crew.attr("damping"), job, kDevice),
                             reinterpret_cast<KeptToken*>(kept.data),
                             rings,
                             places,
                             kept.shape[0],
                             kept.shape[1],
                             reinterpret_cast<Word2VecProgress*>(progress.data)};
  train_word2vec(job, work, warps_per_block, read_queue(queue));
}

void top_k(py::handle scores, py::handle scales, int64_t first_row, py::handle best_scores,
           py::handle best_rows, const QueueHandle& queue) {
  merge_top_k(read_top_k_job(scores, scales, first_row, best_scores, best_rows, kDevice),
              read_queue(queue));
}

}  // namespace
}  // namespace vsm::cuda

PYBIND11_MODULE(_cuda, module) {
  using namespace vsm::cuda;
  module.def("versions", &versions);
  module.def("device_names", &device_names);
  module.def("resident_word2vec_warps", &resident_word2vec_warps);
  module.def("ring_size", &vsm::ring_size);
  module.def("word2vec", &word2vec);
  module.def("top_k", &top_k);
  vsm::nn::bind_jobs<QueueHandle>(module, vsm::kDevice, [](const auto& job, const auto& queue) {
    nn_kernels().run(job, read_queue(queue));
  });
}
