// Estimating and storing n-gram models. Shapes are checked; row numbers inside arrays are trusted.
#include <pybind11/stl.h>

#include "bindings/host.h"
#include "ngram/bloom_level.h"
#include "ngram/hash_level.h"
#include "ngram/linking.h"
#include "ngram/smoothing.h"
#include "ngram/sorting.h"

namespace vsm::ngram {
namespace {

// From (tokens, end, n_words, order).
Text text_of(const py::tuple& parts) {
  const Text text = {span_of<const int32_t>(parts[0], "tokens"), parts[1].cast<int32_t>(),
                     parts[2].cast<int32_t>(), parts[3].cast<int>()};
  require(!text.tokens.empty() && text.tokens.back() == text.end, "the text must end a sentence");
  require(0 < text.order && text.order <= kMostOrder && text.n_words > 0, "a size is out of range");
  return text;
}

std::vector<int64_t> checked_sort_places(const py::tuple& parts, int32_t first_word,
                                         py::handle start_array, py::handle record_array,
                                         py::handle entry_array) {
  const Text text = text_of(parts);
  const auto starts = span_of<const int64_t>(start_array, "starts");
  require(!starts.empty(), "the starts need an end");
  uint64_t* const records = span_of<uint64_t>(record_array, "records", 2 * starts.back()).data();
  uint64_t* const entries = span_of<uint64_t>(entry_array, "entries", starts.back()).data();
  const py::gil_scoped_release unlocked;
  return sort_places(text, first_word, starts, reinterpret_cast<Record*>(records),
                     reinterpret_cast<Entry*>(entries));
}

std::span<const Entry> entries_in(py::handle array) {
  const auto entries = span_of<const uint64_t>(array, "entries");
  return {reinterpret_cast<const Entry*>(entries.data()), entries.size()};
}

// Each level is (words, starts, counts, first place).
void checked_fill_levels(const py::tuple& parts, py::handle entry_array,
                         const std::vector<py::tuple>& arrays) {
  const Text text = text_of(parts);
  const std::span entries = entries_in(entry_array);
  require(std::ssize(arrays) == text.order, "each order needs a level");
  std::vector<CountedLevel> levels;
  for (const py::tuple& level : arrays) {
    const auto words = span_of<uint32_t>(level[0], "words");
    levels.push_back({words.data(), optional_data<uint32_t>(level[1], "starts", words.size() + 1),
                      span_of<int64_t>(level[2], "counts", words.size()).data(),
                      level[3].cast<int64_t>()});
  }
  const py::gil_scoped_release unlocked;
  fill_levels(text, entries, levels);
}

PlaceIndex place_index_of(py::handle entry_of_place, py::handle group_array) {
  const auto places = span_of<uint32_t>(entry_of_place, "entries of places");
  const int64_t n_groups = places.size() / PlaceIndex::kGroup + 1;
  const auto groups = kHost.view<uint64_t>(group_array, "groups", {n_groups, -1});
  require(groups.shape[1] > 0, "there is no order to link");
  return {places.data(), reinterpret_cast<NewNgrams*>(groups.data),
          static_cast<size_t>(groups.shape[1])};
}

void checked_index_places(py::handle entry_array, py::handle entry_of_place, py::handle groups) {
  const std::span entries = entries_in(entry_array);
  require(py::len(entry_of_place) == entries.size() + 1, "each place needs an entry");
  const PlaceIndex index = place_index_of(entry_of_place, groups);
  without_gil([&] { index_places(entries, index); });
}

void checked_link_places(py::handle entry_array, py::handle entry_of_place, py::handle groups,
                         const std::vector<py::object>& suffix_arrays) {
  const std::span entries = entries_in(entry_array);
  const PlaceIndex index = place_index_of(entry_of_place, groups);
  require(suffix_arrays.size() == index.n_orders, "each order needs suffixes");
  std::vector<uint32_t*> suffixes;
  for (const py::object& array : suffix_arrays) {
    suffixes.push_back(span_of<uint32_t>(array, "suffixes").data());
  }
  without_gil([&] { link_places(entries, index, suffixes); });
}

size_t checked_sort_ngrams(py::handle context_array, py::handle word_array,
                           py::handle scratch_array, py::handle row_array) {
  const auto contexts = span_of<const uint32_t>(context_array, "contexts");
  const auto words = span_of<const uint32_t>(word_array, "words", contexts.size());
  const auto rows = span_of<uint32_t>(row_array, "rows", contexts.size());
  const auto scratch = span_of<uint32_t>(scratch_array, "scratch", 3 * contexts.size());
  auto* const dealt = reinterpret_cast<ListedNgram*>(scratch.data());
  require(contexts.size() < UINT32_MAX, "there are too many n-grams");
  return without_gil([&] { return sort_ngrams(contexts, words.data(), dealt, rows.data()); });
}

void checked_find_children(py::handle start_array, py::handle word_array, py::handle parent_array,
                           py::handle wanted_array, py::handle found_array) {
  const auto starts = span_of<const uint32_t>(start_array, "starts");
  require(!starts.empty(), "the starts need an end");
  const auto words = span_of<const uint32_t>(word_array, "words", starts.back());
  const auto parents = span_of<const uint32_t>(parent_array, "parents");
  const auto wanted = span_of<const uint32_t>(wanted_array, "wanted", parents.size());
  const auto found = span_of<uint32_t>(found_array, "found", parents.size());
  const py::gil_scoped_release unlocked;
  find_children(starts, words.data(), parents, wanted.data(), found.data());
}

void checked_count_suffixes(py::handle suffix_array, py::handle count_array) {
  const auto suffixes = span_of<const uint32_t>(suffix_array, "suffixes");
  int64_t* const counts = span_of<int64_t>(count_array, "counts").data();
  without_gil([&] { count_suffixes(suffixes, counts); });
}

void checked_interpolate(py::handle start_array, py::handle count_array, py::handle is_kept,
                         py::handle suffixes, py::handle below,
                         const std::array<double, 3>& discounts, double per_word,
                         py::handle probabilities, py::handle share_array) {
  const auto starts = span_of<const uint32_t>(start_array, "starts");
  const auto counts = span_of<const int64_t>(count_array, "counts");
  const SmoothedLevel level = {counts.data(),
                               optional_data<const bool>(is_kept, "is_kept", counts.size()),
                               span_of<const uint32_t>(suffixes, "suffixes", counts.size()).data(),
                               span_of<const float>(below, "below").data(),
                               span_of<float>(probabilities, "results", counts.size()).data()};
  float* const shares = span_of<float>(share_array, "shares", starts.size() - 1).data();
  const py::gil_scoped_release unlocked;
  interpolate(starts, level, {{discounts[0], discounts[1], discounts[2]}, per_word}, shares);
}

void insert_ngrams(py::handle table, py::handle context_array, py::handle word_array,
                   py::handle probability_array, py::handle backoff_array, py::handle place_array) {
  const auto cells = kHost.view<uint32_t>(table, "table", {-1, kBucketCells});
  const auto contexts = span_of<const uint32_t>(context_array, "contexts");
  const auto words = span_of<const uint32_t>(word_array, "words", contexts.size());
  const auto probabilities = span_of<const float>(probability_array, "values", contexts.size());
  const auto* const backoffs =
      optional_data<const float>(backoff_array, "backoffs", contexts.size());
  const auto places = span_of<uint32_t>(place_array, "places", contexts.size());
  require(cells.rows() > 0, "the table is empty");
  const py::gil_scoped_release unlocked;
  insert({cells.data, cells.rows() * kBucketCells}, contexts, words.data(), probabilities.data(),
         backoffs, places.data());
}

py::tuple pack_blocks(py::handle value_array) {
  const auto values = span_of<const uint32_t>(value_array, "values");
  std::vector<uint8_t> bytes;
  auto blocks = without_gil([&] { return pack(values, bytes); });
  return py::make_tuple(to_numpy<uint32_t>(std::move(blocks)), to_numpy<uint8_t>(std::move(bytes)));
}

py::array extend_hashes(py::handle context_array, py::handle word_array) {
  const auto contexts = span_of<const uint64_t>(context_array, "contexts");
  const auto words = span_of<const uint32_t>(word_array, "words", contexts.size());
  std::vector<uint64_t> nodes(words.size());
  std::ranges::transform(contexts, words, nodes.begin(), extended_hash);
  return to_numpy<uint64_t>(std::move(nodes));
}

py::object bloom_filter(uint64_t seed, uint64_t segment, uint64_t n_segments, uint32_t width,
                        py::handle node_array, py::handle value_array) {
  const BloomShape shape = {seed, segment, n_segments, width};
  require(shape.is_valid(), "the filter's shape is wrong");
  const auto nodes = span_of<const uint64_t>(node_array, "nodes");
  const auto values = span_of<const uint32_t>(value_array, "values", nodes.size());
  std::vector<uint8_t> bytes(shape.n_bytes());
  if (!without_gil([&] { return build_filter(shape, nodes, values.data(), bytes.data()); })) {
    return py::none();
  }
  return to_numpy<uint8_t>(std::move(bytes));
}

}  // namespace

void bind_building(py::module_& module) {
  module.def("sort_places", &checked_sort_places);
  module.def("fill_levels", &checked_fill_levels);
  module.def("index_places", &checked_index_places);
  module.def("link_places", &checked_link_places);
  module.def("sort_ngrams", &checked_sort_ngrams);
  module.def("find_children", &checked_find_children);
  module.def("count_suffixes", &checked_count_suffixes);
  module.def("interpolate", &checked_interpolate);
  module.def("insert_ngrams", &insert_ngrams);
  module.def("pack_blocks", &pack_blocks);
  module.def("extend_hashes", &extend_hashes);
  module.def("bloom_filter", &bloom_filter);
}

}  // namespace vsm::ngram
