// Counting co-occurrences, and multiplying the sparse result.
#include <pybind11/stl.h>

#include <algorithm>

#include "bindings/host.h"
#include "counts/row_counter.h"
#include "cpu/levels.h"
#include "cpu/threads.h"

namespace vsm {
namespace {

py::array thin(py::handle ids, int64_t first_place, py::handle starts, py::handle chances,
               uint64_t key) {
  return to_numpy<int32_t>(thin_text(span_of<const int32_t>(ids, "ids"), first_place,
                                     span_of<const int64_t>(starts, "starts"),
                                     span_of<const int64_t>(chances, "chances"), key));
}

RowCounter make_counter(py::handle word_array, py::handle context_array,
                        std::vector<int64_t> weights, int32_t n_rows, int32_t n_columns,
                        int32_t right_shift, int64_t n_old) {
  const auto words = span_of<const int32_t>(word_array, "words");
  const auto contexts = span_of<const int32_t>(context_array, "contexts", words.size());
  require(words.size() <= UINT32_MAX, "too many tokens at once");
  require(std::ranges::all_of(weights, [](int64_t w) { return w > 0; }),
          "a weight is not positive");
  const py::gil_scoped_release unlocked;
  return {words, contexts, {std::move(weights), n_rows, n_columns, right_shift, n_old}};
}

py::tuple count(const RowCounter& counter, int32_t first, int32_t end) {
  require(0 <= first && end < std::ssize(counter.starts()), "the rows are out of range");
  CountedRows rows = without_gil([&] { return counter.count(first, end); });
  return py::make_tuple(to_numpy<int64_t>(std::move(rows.lengths)),
                        to_numpy<int32_t>(std::move(rows.columns)),
                        to_numpy<int64_t>(std::move(rows.counts)));
}

// The offsets and the columns are trusted.
void sparse_product(py::handle offset_array, py::handle column_array, py::handle values,
                    py::handle dense, py::handle product, const std::string& level, int threads) {
  constexpr int64_t kWidth = SparseProduct::kWidth;
  constexpr int64_t kEntriesPerThread = 1 << 16;
  const auto offsets = span_of<const int64_t>(offset_array, "offsets");
  const auto columns = span_of<const int32_t>(column_array, "columns");
  const int64_t n_rows = std::ssize(offsets) - 1;
  const SparseProduct job = {offsets.data(), columns.data(),
                             span_of<const float>(values, "values", columns.size()).data(),
                             kHost.view<const float>(dense, "dense", {-1, kWidth}).data,
                             kHost.view<float>(product, "product", {n_rows, kWidth}).data};
  const int64_t n_entries = offsets.back() - offsets.front();
  threads = std::clamp<int64_t>(n_entries / kEntriesPerThread, 1, std::max(threads, 1));
  const auto first_row_of = [&](int thread) -> int64_t {
    const int64_t entry = offsets.front() + n_entries * thread / threads;
    return thread == threads ? n_rows : std::ranges::lower_bound(offsets, entry) - offsets.begin();
  };
  const Kernels& kernels = kernels_for(level);
  const py::gil_scoped_release unlocked;
  run_threads(threads, [&](int thread) {
    kernels.multiply_sparse(job, first_row_of(thread), first_row_of(thread + 1));
  });
}

}  // namespace

void bind_counts(py::module_& module) {
  module.def("thin_text", &thin);
  py::class_<RowCounter>(module, "RowCounter")
      .def(py::init(&make_counter), py::keep_alive<1, 3>())
      .def("starts",
           [](const RowCounter& counter) {
             return to_numpy<int64_t>(std::vector(counter.starts()));
           })
      .def("count", &count);
  module.def("sparse_product", &sparse_product);
}

}  // namespace vsm
