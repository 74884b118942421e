// Querying n-gram models. Their arrays may come from a damaged file, so every size is checked.
#include <pybind11/stl.h>

#include "bindings/host.h"
#include "cpu/threads.h"
#include "ngram/bloom_level.h"
#include "ngram/hash_level.h"
#include "ngram/scorer.h"
#include "ngram/trie_level.h"

namespace vsm::ngram {
namespace {

// From (blocks, bytes).
Packed packed_of(const py::tuple& arrays, int64_t size) {
  const int64_t n_blocks = (size + Packed::kBlock - 1) / Packed::kBlock;
  const auto* const blocks = reinterpret_cast<const Packed::Block*>(
      kHost.view<const uint32_t>(arrays[0], "blocks", {n_blocks + 1, 2}).data);
  for (int64_t i = 0; i < n_blocks; ++i) {
    if (uint64_t{blocks[i + 1].offset} - blocks[i].offset > 32) {
      throw std::invalid_argument("a block is too wide");
    }
  }
  const int64_t n_bytes = int64_t{8} * blocks[n_blocks].offset + kSpareBytes;
  return {blocks, span_of<const uint8_t>(arrays[1], "bytes", n_bytes).data()};
}

// From (blocks, bytes, codebook), or None.
Quantized quantized_of(const py::object& arrays, int64_t size) {
  if (arrays.is_none()) return {};
  return {packed_of(arrays, size), span_of<const float>(py::tuple(arrays)[2], "codebook")};
}

// It keeps every array that it is given alive.
class Queries {
 public:
  Queries(py::handle probabilities, py::handle backoffs, int32_t end, float penalty)
      : model_{span_of<const float>(probabilities, "unigrams"), {}, {}, end, penalty},
        arrays_{py::make_tuple(probabilities, backoffs)} {
    model_.backoffs = span_of<const float>(backoffs, "back-offs", model_.probabilities.size());
  }

  const Model& model() const { return model_; }

  void add_hash(py::handle table) {
    const auto cells = kHost.view<const uint32_t>(table, "table", {-1, -1});
    const uint64_t size = cells.rows();
    const uint64_t width = cells.shape[1];
    require(size > 0 && (width == 3 || width == 4), "the table has the wrong shape");
    add(HashLevel({cells.data, size, width}), table);
  }

  void add_trie(uint32_t n_contexts, uint32_t size, uint32_t slope, const py::tuple& starts,
                const py::tuple& ranks, const py::tuple& probabilities,
                const py::object& backoffs) {
    add(TrieLevel({packed_of(starts, int64_t{n_contexts} + 1), packed_of(ranks, size),
                   quantized_of(probabilities, size), quantized_of(backoffs, size), n_contexts,
                   size, slope}),
        starts, ranks, probabilities, backoffs);
  }

  void add_bloom(uint64_t seed, uint64_t segment, uint64_t n_segments, uint32_t width,
                 py::handle bytes, py::handle probability_array, py::handle backoff_array) {
    const BloomShape shape = {seed, segment, n_segments, width};
    const auto probabilities = span_of<const float>(probability_array, "codebook");
    require(shape.is_valid() && std::has_single_bit(probabilities.size()), "the shape is wrong");
    add(BloomLevel(shape, span_of<const uint8_t>(bytes, "filter", shape.n_bytes()).data(),
                   probabilities, span_of<const float>(backoff_array, "codebook")),
        bytes, probability_array, backoff_array);
  }

  py::array score(py::handle tokens, py::handle positions, int threads) const {
    const TokenStream text = stream_of(tokens, positions);
    py::array_t<double> scores(text.tokens.size());
    double* const results = scores.mutable_data();
    in_threads(text.tokens.size(), 1, threads, [&](Scorer& scorer, int64_t first, int64_t end) {
      scorer.score(text, first, end, results, nullptr);
    });
    return scores;
  }

  // A row for each place, with a column for each word.
  py::array score_words(py::handle tokens, py::handle positions, py::handle place_array,
                        py::handle word_array, int threads) const {
    const TokenStream text = stream_of(tokens, positions);
    const auto places = span_of<const int64_t>(place_array, "places");
    const auto words = span_of<const int32_t>(word_array, "words");
    py::array_t<double> scores({places.size(), words.size()});
    double* const results = scores.mutable_data();
    in_threads(places.size(), words.size(), threads, [&](Scorer& scorer, int64_t i, int64_t end) {
      for (; i < end; ++i) {
        require(0 <= places[i] && places[i] < std::ssize(text.tokens), "a place is out of range");
        scorer.score_words(text, places[i], words, results + i * words.size());
      }
    });
    return scores;
  }

 private:
  static TokenStream stream_of(py::handle token_array, py::handle positions) {
    const auto tokens = span_of<const int32_t>(token_array, "tokens");
    return {tokens, span_of<const int32_t>(positions, "positions", tokens.size()).data()};
  }

  template <typename Kind, typename... Arrays>
  void add(Kind level, const Arrays&... arrays) {
    model_.levels.push_back(std::make_shared<Kind>(std::move(level)));
    arrays_.push_back(py::make_tuple(arrays...));
  }

  // Splits `count` items of `cost` look-ups each among as many threads as they are worth.
  template <typename Work>
  void in_threads(int64_t count, int64_t cost, int threads, const Work& work) const {
    constexpr int64_t kLookUpsPerThread = 1 << 13;
    threads = std::clamp<int64_t>(count * cost / kLookUpsPerThread, 1, std::max(threads, 1));
    const py::gil_scoped_release unlocked;
    run_threads(threads, [&](int thread) {
      Scorer scorer(model_);
      work(scorer, count * thread / threads, count * (thread + 1) / threads);
    });
  }

  Model model_;
  std::vector<py::tuple> arrays_;
};

}  // namespace

void bind_scoring(py::module_& module) {
  const py::class_<Model> opaque(module, "NgramModel");
  py::class_<Queries>(module, "NgramQueries")
      .def_property_readonly("model", &Queries::model)
      .def(py::init<py::handle, py::handle, int32_t, float>())
      .def("add_hash", &Queries::add_hash)
      .def("add_trie", &Queries::add_trie)
      .def("add_bloom", &Queries::add_bloom)
      .def("score", &Queries::score)
      .def("score_words", &Queries::score_words);
}

}  // namespace vsm::ngram
