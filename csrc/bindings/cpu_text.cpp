#include <pybind11/stl.h>

#include "bindings/host.h"
#include "text/encoder.h"
#include "text/vector_rows.h"
#include "text/word_ids.h"

namespace vsm {
namespace {

py::str to_str(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

// Valid while `text` lives. Raises TypeError for anything but a str.
std::string_view utf8_of(py::handle text) {
  Py_ssize_t size;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!bytes) throw py::error_already_set();
  return {bytes, static_cast<size_t>(size)};
}

py::list split(const Splitter& splitter, py::handle text) {
  py::list tokens;
  std::string buffer;
  splitter.split(
      utf8_of(text), buffer,
      [&](const char* bytes, size_t size) { tokens.append(to_str({bytes, size})); }, [] {});
  return tokens;
}

void add_text(Encoder& encoder, const py::bytes& block) {
  const std::string_view bytes = block;
  const py::gil_scoped_release unlocked;
  encoder.add_text(bytes);
}

void add_tokens(Encoder& encoder, const py::iterable& tokens) {
  for (const py::handle token : tokens) encoder.add_token(utf8_of(token));
  encoder.end_line();
}

// An integer is numbered as the word that its eight bytes spell.
void add_integers(Encoder& encoder, py::handle array) {
  const auto items = kHost.view<const int64_t>(array, "items", {-1});
  const py::gil_scoped_release unlocked;
  for (int64_t i = 0; i < items.rows(); ++i) {
    encoder.add_token({reinterpret_cast<const char*>(items.data + i), sizeof(int64_t)});
  }
}

py::tuple take(Encoder& encoder) {
  EncodedText encoded = encoder.take();
  return py::make_tuple(to_numpy<int32_t>(std::move(encoded.ids)),
                        to_numpy<int64_t>(std::move(encoded.line_ends)));
}

// The words end to end, and where each ends: far smaller than a string object for each.
py::tuple words(const Encoder& encoder, py::handle id_array) {
  const auto ids = kHost.view<const int64_t>(id_array, "ids", {-1});
  std::vector<uint8_t> bytes;
  std::vector<int64_t> ends;
  for (int64_t i = 0; i < ids.rows(); ++i) {
    if (ids.data[i] < 0 || ids.data[i] >= encoder.words().size()) throw py::index_error();
    const std::string_view word = encoder.words().word(static_cast<uint32_t>(ids.data[i]));
    bytes.insert(bytes.end(), word.begin(), word.end());
    ends.push_back(static_cast<int64_t>(bytes.size()));
  }
  return py::make_tuple(to_numpy<uint8_t>(std::move(bytes)), to_numpy<int64_t>(std::move(ends)));
}

py::array counts(const Encoder& encoder) {
  return to_numpy<int64_t>(std::vector(encoder.counts()));
}

WordIds make_word_ids(py::handle utf8_array, py::handle ends) {
  const auto utf8 = span_of<const uint8_t>(utf8_array, "utf8");
  return {{reinterpret_cast<const char*>(utf8.data()), utf8.size()},
          span_of<const int64_t>(ends, "ends")};
}

py::tuple positions_of(const WordIds& words, py::handle text, const Splitter& splitter) {
  const std::string_view lines = utf8_of(text);
  LinePositions found = without_gil([&] { return words.positions_of(lines, splitter); });
  return py::make_tuple(to_numpy<int32_t>(std::move(found.tokens)),
                        to_numpy<int32_t>(std::move(found.ages)));
}

void renumber(py::handle id_array, py::handle new_id_array) {
  const auto ids = kHost.view<int32_t>(id_array, "ids", {-1});
  const auto new_ids = kHost.view<const int32_t>(new_id_array, "new_ids", {-1});
  for (int32_t& id : std::span(ids.data, ids.rows())) {
    if (id < 0 || id >= new_ids.rows()) throw py::index_error();
    id = new_ids.data[id];
  }
}

py::tuple parse_rows(py::handle text, size_t dim, size_t limit) {
  const std::string_view bytes = utf8_of(text);
  VectorRows rows;
  {
    const py::gil_scoped_release unlocked;
    rows = parse_vector_rows(bytes, dim, limit);
  }
  py::list keys;
  for (const std::string_view key : rows.keys) keys.append(to_str(key));
  const auto lines_read = std::count(bytes.begin(), bytes.begin() + rows.bytes_read, '\n');
  return py::make_tuple(keys, to_numpy<float>(std::move(rows.values)), lines_read, rows.malformed);
}

py::bytes format_rows(const std::vector<std::string>& keys, py::handle matrix) {
  const auto view =
      kHost.view<const float>(matrix, "matrix", {static_cast<int64_t>(keys.size()), -1});
  std::string text;
  {
    const py::gil_scoped_release unlocked;
    text = format_vector_rows(keys, view.data, view.shape[1]);
  }
  return text;
}

}  // namespace

void bind_text(py::module_& module) {
  py::class_<Splitter>(module, "Splitter")
      .def(py::init([](const std::vector<uint32_t>& marks) { return Splitter(marks); }))
      .def("split", &split);
  py::class_<Encoder>(module, "Encoder")
      .def(py::init<Splitter, int>())
      .def("add_text", &add_text)
      .def("add_tokens", &add_tokens)
      .def("add_integers", &add_integers)
      .def("take", &take)
      .def("words", &words)
      .def("counts", &counts);
  py::class_<WordIds>(module, "WordIds")
      .def(py::init(&make_word_ids))
      .def("positions_of", &positions_of);
  module.def("renumber", &renumber);
  module.def("parse_vector_rows", &parse_rows);
  module.def("format_vector_rows", &format_rows);
}

}  // namespace vsm
