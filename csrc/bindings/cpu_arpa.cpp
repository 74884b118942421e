// The rows of ARPA files, and the n-grams of a trie that they stand for.
#include <fcntl.h>
#include <pybind11/stl.h>

#include "bindings/host.h"
#include "ngram/arpa.h"
#include "ngram/paths.h"
#include "text/word_ids.h"

namespace vsm::ngram {
namespace {

py::tuple parse_rows(const py::bytes& text, int order, const ArpaWords& words) {
  require(order > 1, "unigrams are not parsed here");
  const std::string_view lines = text;
  ArpaRows rows = without_gil([&] { return parse_arpa_rows(lines, order, words); });
  return py::make_tuple(to_numpy<uint32_t>(std::move(rows.words)),
                        to_numpy<float>(std::move(rows.probabilities)),
                        to_numpy<float>(std::move(rows.backoffs)), rows.n_rows_read,
                        rows.n_lines_read, rows.bytes_read);
}

py::array format_rows(py::handle row_array, py::handle probability_array, py::handle backoff_array,
                      const ArpaWords& words) {
  const auto rows = kHost.view<const uint32_t>(row_array, "rows", {-1, -1});
  const auto probabilities = span_of<const float>(probability_array, "values", rows.rows());
  const auto* const backoffs = optional_data<const float>(backoff_array, "backoffs", rows.rows());
  return to_numpy<uint8_t>(without_gil(
      [&] { return format_arpa_rows(rows.data, rows.shape[1], probabilities, backoffs, words); }));
}

// From (starts, words) for each order. The starts are trusted to rise.
std::vector<TrieOrder> orders_of(const std::vector<py::tuple>& arrays) {
  std::vector<TrieOrder> orders;
  for (const py::tuple& pair : arrays) {
    const int64_t n_starts = orders.empty() ? -1 : std::ssize(orders.back().words) + 1;
    const auto starts = span_of<const uint32_t>(pair[0], "starts", n_starts);
    require(!starts.empty() && starts[0] == 0, "the starts must begin at 0");
    orders.push_back({starts, span_of<const uint32_t>(pair[1], "words", starts.back())});
  }
  return orders;
}

void checked_spell(const std::vector<py::tuple>& arrays, uint32_t first, py::handle ngram_array) {
  const std::vector<TrieOrder> orders = orders_of(arrays);
  const auto ngrams = kHost.view<uint32_t>(ngram_array, "ngrams", {-1, std::ssize(orders) + 1});
  require(orders.empty() || first + ngrams.rows() <= std::ssize(orders.back().words),
          "a row is out of range");
  without_gil([&] { spell_ngrams(orders, first, ngrams.rows(), ngrams.data); });
}

void checked_find(const std::vector<py::tuple>& arrays, py::handle ngram_array,
                  py::handle row_array) {
  const std::vector<TrieOrder> orders = orders_of(arrays);
  const auto ngrams = kHost.view<const uint32_t>(ngram_array, "ngrams", {-1, -1});
  require(ngrams.shape[1] > std::ssize(orders), "the n-grams are too short");
  const auto rows = span_of<uint32_t>(row_array, "rows", ngrams.rows());
  without_gil([&] { find_sorted_ngrams(orders, ngrams.data, ngrams.shape[1], rows); });
}

// Only a hint: the fsync that follows reports any failure.
void start_writeback([[maybe_unused]] int descriptor) {
#ifdef SYNC_FILE_RANGE_WRITE
  without_gil([&] { sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE); });
#endif
}

}  // namespace

void bind_arpa(py::module_& module) {
  const auto create = [](const WordIds& words) {
    require(words.table().size() > 3, "expected words, and then the three markers");
    return new ArpaWords(words.table());
  };
  py::class_<ArpaWords>(module, "ArpaWords").def(py::init(create), py::keep_alive<1, 2>());
  module.def("parse_arpa_rows", &parse_rows);
  module.def("format_arpa_rows", &format_rows);
  module.def("spell_ngrams", &checked_spell);
  module.def("find_sorted_ngrams", &checked_find);
  module.def("start_writeback", &start_writeback);
}

}  // namespace vsm::ngram
