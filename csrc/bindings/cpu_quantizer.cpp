// Product quantisation. A part's centroids start at kCentroids times its first column.
#include "bindings/host.h"
#include "quantizer/kmeans.h"

namespace vsm::quantizer {
namespace {

Columns part_of(const ArrayView<const float>& rows, int64_t part_size, int64_t part) {
  const int64_t dim = rows.shape[1];
  const int64_t first = part * part_size;
  return {rows.rows() ? rows.data + first : nullptr, rows.rows(), dim,
          std::min(part_size, dim - first)};
}

int64_t count_parts(int64_t dim, int64_t part_size) {
  require(0 < part_size && part_size <= dim, "part_size is out of range");
  return (dim + part_size - 1) / part_size;
}

void train_part(py::handle row_array, int64_t part_size, int64_t part, py::handle centroid_array,
                uint64_t seed, const std::string& level) {
  const auto rows = kHost.view<const float>(row_array, "rows", {-1, -1});
  const auto centroids = span_of<float>(centroid_array, "centroids", kCentroids * rows.shape[1]);
  require(0 <= part && part < count_parts(rows.shape[1], part_size), "part is out of range");
  const Kernels& kernels = kernels_at(level);
  const py::gil_scoped_release unlocked;
  train_centroids(part_of(rows, part_size, part), seed, kernels,
                  &centroids[kCentroids * part * part_size]);
}

py::array_t<uint8_t> encode_rows(py::handle row_array, int64_t part_size, py::handle centroid_array,
                                 const std::string& level) {
  const auto rows = kHost.view<const float>(row_array, "rows", {-1, -1});
  const auto centroids =
      span_of<const float>(centroid_array, "centroids", kCentroids * rows.shape[1]);
  const int64_t n_parts = count_parts(rows.shape[1], part_size);
  const Kernels& kernels = kernels_at(level);
  std::vector<uint8_t> codes(rows.rows() * n_parts);
  without_gil([&] {
    for (int64_t part = 0; part < n_parts && !codes.empty(); ++part) {
      encode(part_of(rows, part_size, part), &centroids[kCentroids * part * part_size], kernels,
             &codes[part], n_parts);
    }
  });
  return to_numpy<uint8_t>(std::move(codes));
}

}  // namespace

void bind_quantizer(py::module_& module) {
  module.def("train_quantizer_part", &train_part);
  module.def("quantize_rows", &encode_rows);
}

}  // namespace vsm::quantizer
