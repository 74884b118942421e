#include <pybind11/stl.h>

#include "bindings/fast_calls.h"
#include "text/encoder.h"
#include "text/labelled_lines.h"
#include "text/pairs.h"
#include "text/subwords.h"
#include "text/unicode.h"
#include "text/utf8.h"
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

std::vector<Py_ssize_t> find_unassigned(const py::str& text) {
  const Py_ssize_t length = PyUnicode_GetLength(text.ptr());
  const int kind = PyUnicode_KIND(text.ptr());
  const void* codes = PyUnicode_DATA(text.ptr());
  std::vector<Py_ssize_t> indices;
  for (Py_ssize_t i = 0; i < length; ++i) {
    const char32_t code = PyUnicode_READ(kind, codes, i);
    if (code > 0xFF && is_unassigned(code)) indices.push_back(i);
  }
  return indices;
}

bool is_unspaced(uint32_t code) {
  return code <= kLastCode && character_classes()[code] == CharacterClass::kUnspaced;
}

void add_text(Encoder& encoder, const py::bytes& block) {
  const std::string_view bytes = block;
  const py::gil_scoped_release unlocked;
  encoder.add_text(bytes);
}

void add_tokens(Encoder& encoder, const py::iterable& tokens, bool ends_line) {
  for (const py::handle token : tokens) encoder.add_token(utf8_of(token));
  if (ends_line) encoder.end_line();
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

// Words end to end, and where each ends: far smaller than a string object for each.
struct PackedWords {
  std::vector<uint8_t> bytes;
  std::vector<int64_t> ends;

  void add(std::string_view word) {
    bytes.insert(bytes.end(), word.begin(), word.end());
    ends.push_back(static_cast<int64_t>(bytes.size()));
  }

  py::tuple take() {
    return py::make_tuple(to_numpy<uint8_t>(std::move(bytes)), to_numpy<int64_t>(std::move(ends)));
  }
};

py::tuple words(const Encoder& encoder, py::handle id_array) {
  const auto ids = kHost.view<const int64_t>(id_array, "ids", {-1});
  PackedWords packed;
  for (int64_t i = 0; i < ids.rows(); ++i) {
    if (ids.data[i] < 0 || ids.data[i] >= encoder.words().size()) throw py::index_error();
    packed.add(encoder.words().word(static_cast<uint32_t>(ids.data[i])));
  }
  return packed.take();
}

py::array counts(const Encoder& encoder) {
  return to_numpy<int64_t>(std::vector(encoder.counts()));
}

WordIds make_word_ids(py::handle utf8_array, py::handle ends) {
  const auto utf8 = span_of<const uint8_t>(utf8_array, "utf8");
  return {{reinterpret_cast<const char*>(utf8.data()), utf8.size()},
          span_of<const int64_t>(ends, "ends")};
}

py::tuple ids_of(const WordIds& words, py::handle text, const Splitter& splitter,
                 uint32_t unknown) {
  const std::string_view lines = bytes_of(text.ptr());
  LineIds found = without_gil([&] { return words.ids_of(lines, splitter, unknown); });
  return py::make_tuple(to_numpy<int32_t>(std::move(found.ids)),
                        to_numpy<int64_t>(std::move(found.offsets)));
}

py::tuple ids_and_unseen(const WordIds& words, py::handle text, const Splitter& splitter,
                         uint32_t first_unseen) {
  const std::string_view lines = bytes_of(text.ptr());
  WordTable unseen;
  LineIds found = without_gil([&] { return words.ids_of(lines, splitter, first_unseen, unseen); });
  PackedWords packed;
  for (uint32_t id = 0; id < unseen.size(); ++id) packed.add(unseen.word(id));
  return py::make_tuple(to_numpy<int32_t>(std::move(found.ids)),
                        to_numpy<int64_t>(std::move(found.offsets)), packed.take());
}

py::tuple split_labelled_lines(const py::bytes& block, const std::string& prefix,
                               bool keeps_blank) {
  require(!prefix.empty(), "the prefix is empty");
  const std::string_view lines = block;
  const SplitLines split = without_gil([&] { return split_labels(lines, prefix, keeps_blank); });
  return py::make_tuple(py::bytes(split.texts), py::bytes(split.labels), split.n_lines,
                        split.first_unlabelled);
}

py::object find_word(const WordIds& words, std::string word) {
  const size_t size = word.size();
  const uint32_t id = words.find(word.append(kWordPadding, '\0').data(), size);
  return id == WordTable::kAbsent ? py::object(py::none()) : py::int_(id);
}

void renumber(py::handle id_array, py::handle new_id_array) {
  const auto ids = kHost.view<int32_t>(id_array, "ids", {-1});
  const auto new_ids = kHost.view<const int32_t>(new_id_array, "new_ids", {-1});
  for (int32_t& id : std::span(ids.data, ids.rows())) {
    if (id < 0 || id >= new_ids.rows()) throw py::index_error();
    id = new_ids.data[id];
  }
}

py::tuple subword_buckets(py::handle utf8_array, py::handle ends, int shortest, int longest,
                          uint32_t n_buckets) {
  require(shortest > 0 && n_buckets > 0, "sizes must be positive");
  const auto utf8 = span_of<const uint8_t>(utf8_array, "utf8");
  std::vector<int64_t> offsets = {0};
  std::vector<uint32_t> buckets;
  int64_t start = 0;
  for (const int64_t end : span_of<const int64_t>(ends, "ends")) {
    require(start <= end && end <= std::ssize(utf8), "a word is out of range");
    add_subword_buckets(utf8.subspan(start, end - start), {shortest, longest, n_buckets}, buckets);
    offsets.push_back(std::ssize(buckets)), start = end;
  }
  return py::make_tuple(to_numpy<int64_t>(std::move(offsets)),
                        to_numpy<uint32_t>(std::move(buckets)));
}

Sentences sentences_of(py::handle ids, py::handle offset_array) {
  const Sentences text = {span_of<const int32_t>(ids, "ids"),
                          span_of<const int64_t>(offset_array, "offsets")};
  require(!text.offsets.empty() && text.offsets.front() >= 0 &&
              text.offsets.back() <= std::ssize(text.ids) && std::ranges::is_sorted(text.offsets),
          "a sentence is out of range");
  return text;
}

py::array count_pairs(py::handle ids, py::handle offsets, int32_t first, int32_t n_words,
                      py::handle counts, int64_t min_count) {
  const Sentences text = sentences_of(ids, offsets);
  const auto sizes = span_of<const int64_t>(counts, "counts");
  auto found = without_gil([&] { return frequent_pairs(text, first, sizes, n_words, min_count); });
  return to_numpy<int64_t>(std::move(found)).reshape({-1, 3});
}

PairJoiner make_joiner(py::handle left_array, py::handle right, py::handle joined) {
  const auto left = span_of<const int32_t>(left_array, "left");
  return {left, span_of<const int32_t>(right, "right", left.size()),
          span_of<const int32_t>(joined, "joined", left.size())};
}

py::tuple join_pairs(const PairJoiner& joiner, py::handle ids, py::handle offsets) {
  const Sentences text = sentences_of(ids, offsets);
  EncodedText joined = without_gil([&] { return joiner.join(text); });
  return py::make_tuple(to_numpy<int32_t>(std::move(joined.ids)),
                        to_numpy<int64_t>(std::move(joined.line_ends)));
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
      .def_static("for_words", &Splitter::for_words)
      .def("split", &split);
  py::class_<Encoder>(module, "CorpusEncoder")
      .def(py::init<Splitter, int>())
      .def("add_text", &add_text)
      .def("add_tokens", &add_tokens, py::arg("tokens"), py::arg("ends_line") = true)
      .def("add_integers", &add_integers)
      .def("take", &take)
      .def("clear", &Encoder::clear)
      .def("words", &words)
      .def("counts", &counts);
  py::class_<WordIds>(module, "WordIds")
      .def(py::init(&make_word_ids))
      .def("ids_of", &ids_of)
      .def("ids_and_unseen", &ids_and_unseen)
      .def("find", &find_word);
  py::class_<PairJoiner>(module, "PairJoiner").def(py::init(&make_joiner)).def("join", &join_pairs);
  module.def("find_unassigned", &find_unassigned);
  module.def("is_utf8_text", &is_utf8_text);
  module.def("is_unspaced", &is_unspaced);
  module.def("count_pairs", &count_pairs);
  module.def("subword_buckets", &subword_buckets);
  module.def("split_labels", &split_labelled_lines);
  module.def("renumber", &renumber);
  module.def("parse_vector_rows", &parse_rows);
  module.def("format_vector_rows", &format_rows);
}

}  // namespace vsm
