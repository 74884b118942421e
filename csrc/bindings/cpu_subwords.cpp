#include <pybind11/stl.h>

#include "bindings/host.h"
#include "text/character_map.h"
#include "text/piece_cache.h"

namespace vsm {
namespace {

// Valid while `texts` lives, which no other thread can change.
std::vector<std::string_view> views_of(const py::tuple& texts) {
  std::vector<std::string_view> views;
  for (const py::handle text : texts) {
    Py_ssize_t size;
    const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
    if (!bytes) throw py::error_already_set();
    views.emplace_back(bytes, size);
  }
  return views;
}

std::unique_ptr<PieceCache> make_cache(const std::vector<std::string>& pieces, py::handle scores,
                                       float unknown_score, bool byte_fallback) {
  std::optional<Unigram> unigram;
  if (!scores.is_none()) {
    unigram.emplace(pieces, span_of<const float>(scores, "scores", pieces.size()), unknown_score);
  }
  return std::make_unique<PieceCache>(pieces, std::move(unigram), byte_fallback);
}

py::tuple split(PieceCache& cache, const py::tuple& texts, const py::function& library) {
  const auto ask_library = [&](const WordTable& words) {
    const py::gil_scoped_acquire locked;
    py::list listed;
    for (uint32_t id = 0; id < words.size(); ++id) listed.append(py::str(words.word(id)));
    return library(listed).cast<std::vector<std::string>>();
  };
  const std::vector<std::string_view> views = views_of(texts);
  LineIds found = without_gil([&] { return cache.split(views, ask_library); });
  return py::make_tuple(to_numpy<int32_t>(std::move(found.ids)),
                        to_numpy<int64_t>(std::move(found.offsets)));
}

std::vector<std::string> translate(const CharacterMap& map, const py::tuple& texts) {
  const std::vector<std::string_view> views = views_of(texts);
  const py::gil_scoped_release unlocked;
  std::vector<std::string> translated;
  for (const std::string_view text : views) translated.push_back(map.translate(text));
  return translated;
}

}  // namespace

void bind_subwords(py::module_& module) {
  py::class_<PieceCache>(module, "PieceCache")
      .def(py::init(&make_cache))
      .def("split", &split)
      .def("pieces", &PieceCache::pieces)
      .def("n_bytes", &PieceCache::n_bytes, py::call_guard<py::gil_scoped_release>());
  py::class_<CharacterMap>(module, "CharacterMap")
      .def(py::init<const std::map<uint32_t, std::string>&>())
      .def("translate", &translate);
}

}  // namespace vsm
