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

void exchange_words(const py::tuple& after, const py::tuple& before, py::handle class_array,
                    int n_classes, int most_passes) {
  constexpr int64_t kWordsBetweenSignals = 256;
  constexpr int64_t kWordsPerMoveWhenDone = 1000;  // A pass that moves fewer is the last.
  const auto classes = kHost.view<int32_t>(class_array, "classes", {-1});
  const int64_t n_words = classes.rows();
  for (int64_t word = 0; word < n_words; ++word) {
    require(0 <= classes.data[word] && classes.data[word] < n_classes, "a class is out of range");
  }
  Exchange exchange(read_neighbours(after, n_words), read_neighbours(before, n_words),
                    {classes.data, static_cast<size_t>(n_words)}, n_classes);
  for (int pass = 0; pass < most_passes; ++pass) {
    int64_t moved = 0;
    for (int64_t first = 0; first < n_words; first += kWordsBetweenSignals) {
      if (PyErr_CheckSignals()) throw py::error_already_set();
      const py::gil_scoped_release unlocked;
      moved += exchange.improve(first, std::min(first + kWordsBetweenSignals, n_words));
    }
    if (moved <= n_words / kWordsPerMoveWhenDone) break;
  }
}

py::tuple split_tree_paths(py::handle vector_array, py::handle weight_array) {
  const auto vectors = kHost.view<const float>(vector_array, "vectors", {-1, -1});
  const auto weights = kHost.view<const double>(weight_array, "weights", {vectors.rows()});
  TreePaths paths;
  {
    const py::gil_scoped_release unlocked;
    paths = build_split_tree(vectors.data, vectors.shape[1],
                             {weights.data, static_cast<size_t>(weights.rows())});
  }
  return py::make_tuple(to_numpy<int64_t>(std::move(paths.offsets)),
                        to_numpy<uint32_t>(std::move(paths.steps)));
}

}  // namespace

void bind_clustering(py::module_& module) {
  module.def("exchange_words", &exchange_words);
  module.def("split_tree_paths", &split_tree_paths);
}

}  // namespace vsm
