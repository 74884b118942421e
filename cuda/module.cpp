// vsmcore._cuda. Its Python types are in _cuda.pyi.
#include <pybind11/stl.h>

#include "bindings/jobs.h"
#include "bindings/nn/jobs.h"
#include "cuda/nn/jobs.h"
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

void require_aligned(const void* array) {
  require(reinterpret_cast<uintptr_t>(array) % 16 == 0, "tables must be aligned to 16 bytes");
}

// `arrays` is a WarpArrays. The stretches are on the device, so they are trusted to lie in the text
// and to fit `arrays.kept`.
Word2VecWork read_work(const Word2VecJob& job, py::handle stretch_array, py::handle arrays) {
  const auto stretches = read_stretches(stretch_array, kDevice);
  const auto kept = kDevice.view<int32_t>(arrays.attr("kept"), "kept", {-1, -1, 4});
  const auto progress = kDevice.view<double>(arrays.attr("progress"), "progress", {3});
  require_aligned(job.input);
  require_aligned(job.output);
  require_aligned(kept.data);
  return {.stretches = stretches.data(),
          .n_stretches = static_cast<int64_t>(stretches.size()),
          .damping = read_damping(arrays.attr("damping"), job, kDevice),
          .kept = reinterpret_cast<KeptToken*>(kept.data),
          .n_warps = kept.shape[0],
          .longest_stretch = kept.shape[1],
          .progress = reinterpret_cast<Word2VecProgress*>(progress.data)};
}

void word2vec_general(py::handle spec, py::handle weights, py::handle text, py::handle stretches,
                      py::handle arrays, int warps_per_block, const QueueHandle& queue) {
  require(warps_per_block > 0 && warps_per_block <= kMostWarpsPerBlock, "too many warps a block");
  const Word2VecJob job = read_word2vec_job(spec, weights, text, kDevice, 4);
  const Word2VecWork work = read_work(job, stretches, arrays);
  SubwordRings rings = {};
  if (job.parts) {
    rings.size = ring_size(job.window, work.longest_stretch);
    const Extents shape = {work.n_warps, 2 * rings.size, job.stride};
    rings.rows = kDevice.view<float>(arrays.attr("subword_rings"), "subword_rings", shape).data;
    require_aligned(rings.rows);
  }
  train_with_general_kernel(job, work, rings, warps_per_block, read_queue(queue));
}

void word2vec_ring(py::handle spec, py::handle weights, py::handle text, py::handle stretches,
                   py::handle arrays, const QueueHandle& queue) {
  const Word2VecJob job = read_word2vec_job(spec, weights, text, kDevice, 4);
  train_with_ring_kernel(job, read_work(job, stretches, arrays), read_queue(queue));
}

// The arrays of `spec` are still on the host.
int resident_ring_warps_for(py::handle spec, int device) {
  Word2VecJob job = {};
  read_word2vec_spec(spec, kHost, job);
  return resident_ring_warps(job, device);
}

void top_k(py::handle scores, py::handle scales, int64_t first_row, py::handle best_scores,
           py::handle best_rows, const QueueHandle& queue) {
  merge_top_k(read_top_k_job(scores, scales, first_row, best_scores, best_rows, kDevice),
              read_queue(queue));
}

void top_k_in_parts(py::handle scores, py::handle scales, int64_t first_row, py::handle best_scores,
                    py::handle best_rows, py::handle part_scores, py::handle part_rows,
                    const QueueHandle& queue) {
  const TopKJob job = read_top_k_job(scores, scales, first_row, best_scores, best_rows, kDevice);
  const auto lists = kDevice.view<float>(part_scores, "part_scores", {job.n_queries, -1, job.k});
  require(lists.shape[1] > 0, "there must be at least one part");
  const TopKParts parts = {
      lists.data, kDevice.view<int64_t>(part_rows, "part_rows", lists.shape).data, lists.shape[1]};
  merge_top_k_in_parts(job, parts, read_queue(queue));
}

}  // namespace
}  // namespace vsm::cuda

PYBIND11_MODULE(_cuda, module) {
  using namespace vsm::cuda;
  module.def("versions", &versions);
  module.def("device_names", &device_names);
  module.def("resident_word2vec_warps", &resident_general_warps);
  module.def("resident_ring_warps", &resident_ring_warps_for);
  module.def("ring_size", &vsm::ring_size);
  module.def("word2vec_general", &word2vec_general);
  module.def("word2vec_ring", &word2vec_ring);
  module.def("top_k", &top_k);
  module.def("top_k_in_parts", &top_k_in_parts);
  vsm::nn::bind_jobs<QueueHandle>(module, vsm::kDevice, [](const auto& job, const auto& queue) {
    run_job(job, read_queue(queue));
  });
}
