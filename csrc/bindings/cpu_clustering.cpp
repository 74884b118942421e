// Word classes by the exchange algorithm, and trees by splitting vectors.
#include "bindings/arrays.h"
#include "clustering/exchange.h"
#include "clustering/split_tree.h"

namespace vsm {
namespace {

// From (offsets, words, counts), whose contents are trusted.
Neighbours read_neighbours(const py::tuple& arrays, int64_t n_words) {
  const auto words = kHost.view<const int32_t>(arrays[1], "words", {-1});
  return {kHost.view<const int64_t>(arrays[0], "offsets", {n_words + 1}).data, words.data,
          kHost.view<const int64_t>(arrays[2], "counts", {words.rows()}).data};
}

// It changes `classes` in place.
std::unique_ptr<Exchange> new_exchange(const py::tuple& after, const py::tuple& before,
                                       py::handle class_array, int n_classes) {
  const auto classes = kHost.view<int32_t>(class_array, "classes", {-1});
  const int64_t n_words = classes.rows();
  for (int64_t word = 0; word < n_words; ++word) {
    require(0 <= classes.data[word] && classes.data[word] < n_classes, "a class is out of range");
  }
  return std::make_unique<Exchange>(read_neighbours(after, n_words),
                                    read_neighbours(before, n_words),
                                    std::span(classes.data, n_words), n_classes);
}

int64_t improve(Exchange& exchange, py::handle word_array) {
  const auto view = kHost.view<const int64_t>(word_array, "words", {-1});
  const std::span words(view.data, view.rows());
  for (const int64_t word : words) {
    require(0 <= word && word < exchange.n_words(), "a word is out of range");
  }
  const py::gil_scoped_release unlocked;
  return exchange.improve(words);
}

py::tuple split_tree_paths(py::handle vector_array, py::handle weight_array,
                           const py::function& report) {
  const auto vectors = kHost.view<const float>(vector_array, "vectors", {-1, -1});
  const auto weights = kHost.view<const double>(weight_array, "weights", {vectors.rows()});
  TreePaths paths;
  {
    const py::gil_scoped_release unlocked;
    paths =
        build_split_tree(vectors.data, vectors.shape[1],
                         {weights.data, static_cast<size_t>(weights.rows())}, [&](double share) {
                           const py::gil_scoped_acquire locked;
                           report(share);
                         });
  }
  return py::make_tuple(to_numpy<int64_t>(std::move(paths.offsets)),
                        to_numpy<uint32_t>(std::move(paths.steps)));
}

}  // namespace

void bind_clustering(py::module_& module) {
  py::class_<Exchange>(module, "Exchange")
      .def(py::init(&new_exchange), py::keep_alive<1, 2>(), py::keep_alive<1, 3>(),
           py::keep_alive<1, 4>())
      .def("improve", &improve);
  module.def("split_tree_paths", &split_tree_paths);
}

}  // namespace vsm
