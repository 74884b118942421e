// Writing KenLM's binary files, and the output of its `query`.
#include <pybind11/stl.h>

#include "bindings/host.h"
#include "ngram/kenlm_hashes.h"
#include "ngram/kenlm_query.h"
#include "ngram/kenlm_writing.h"

namespace vsm::ngram {
namespace {

py::array hash_words(const std::vector<std::string_view>& words) {
  std::vector<uint64_t> hashes(words.size());
  std::ranges::transform(words, hashes.begin(), kenlm_word_hash);
  return to_numpy<uint64_t>(std::move(hashes));
}

py::array hash_ngrams(py::handle below_array, py::handle suffix_array, py::handle word_array) {
  const auto below = span_of<const uint64_t>(below_array, "hashes");
  const auto suffixes = span_of<const uint32_t>(suffix_array, "suffixes");
  const auto words = span_of<const uint32_t>(word_array, "first words", suffixes.size());
  return to_numpy<uint64_t>(
      without_gil([&] { return ngram_hashes(below, suffixes, words.data()); }));
}

void checked_mark(py::handle row_array, py::handle mark_array) {
  const auto rows = span_of<const uint32_t>(row_array, "rows");
  const auto marks = span_of<bool>(mark_array, "marks");
  without_gil([&] { mark_rows(rows, marks); });
}

void checked_insert(py::handle table_array, py::handle hash_array,
                    const std::vector<py::object>& column_arrays) {
  const auto table = span_of<uint8_t>(table_array, "table");
  const auto hashes = span_of<const uint64_t>(hash_array, "hashes");
  std::vector<const uint32_t*> columns;
  for (const py::object& column : column_arrays) {
    columns.push_back(span_of<const uint32_t>(column, "column", hashes.size()).data());
  }
  require(columns.size() == 1 || columns.size() == 2, "a bucket has one or two values");
  require(table.size() >= 8 + 4 * columns.size(), "the table is empty");
  without_gil([&] { insert_probing(table, hashes, columns); });
}

py::array checked_pack(const std::vector<std::pair<py::object, uint32_t>>& columns, size_t count) {
  std::vector<BitField> fields;
  size_t record_bits = 0;
  for (const auto& [values, bits] : columns) {
    require(bits <= 32, "a field has at most 32 bits");
    fields.push_back({span_of<const uint32_t>(values, "field", count).data(), bits});
    record_bits += bits;
  }
  const size_t size = (count * record_bits + 7) / 8;
  std::vector<uint8_t> bytes(size + 8);
  without_gil([&] { pack_records(fields, count, bytes.data()); });
  bytes.resize(size);
  return to_numpy<uint8_t>(std::move(bytes));
}

py::tuple checked_report(const py::bytes& text, py::handle offset_array, py::handle id_array,
                         py::handle length_array, py::handle score_array, bool prints_words,
                         bool prints_sentences) {
  const auto offsets = span_of<const int64_t>(offset_array, "offsets");
  require(!offsets.empty() && offsets[0] == 0 && std::ranges::is_sorted(offsets),
          "the offsets must rise from 0");
  const ScoredLines lines = {text, offsets,
                             span_of<const int32_t>(id_array, "ids", offsets.back()).data(),
                             span_of<const int32_t>(length_array, "lengths", offsets.back()).data(),
                             span_of<const float>(score_array, "scores", offsets.back()).data()};
  const auto report = without_gil([&] { return report_on(lines, prints_words, prints_sentences); });
  return py::make_tuple(py::bytes(report.text), report.total);
}

}  // namespace

void bind_kenlm_writing(py::module_& module) {
  module.def("kenlm_word_hashes", &hash_words);
  module.def("kenlm_ngram_hashes", &hash_ngrams);
  module.def("mark_rows", &checked_mark);
  module.def("insert_probing", &checked_insert);
  module.def("pack_records", &checked_pack);
  module.def("query_report", &checked_report);
}

}  // namespace vsm::ngram
