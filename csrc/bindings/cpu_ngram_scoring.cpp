// Querying n-gram models. Their arrays may come from a damaged file, so every size is checked.
#include <pybind11/stl.h>

#include <numbers>

#include "bindings/host.h"
#include "cpu/threads.h"
#include "ngram/bloom_level.h"
#include "ngram/hash_level.h"
#include "ngram/kenlm_hashes.h"
#include "ngram/kenlm_levels.h"
#include "ngram/scorer.h"
#include "ngram/trie_level.h"
#include "text/word_ids.h"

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

// Null if the array is empty.
const uint8_t* optional_bytes(py::handle array, uint64_t size) {
  const auto bytes = span_of<const uint8_t>(array, "table");
  require(bytes.empty() || bytes.size() == size, "a table has the wrong size");
  return bytes.empty() ? nullptr : bytes.data();
}

std::span<const int64_t> offsets_in(py::handle array, int64_t size) {
  const auto offsets = span_of<const int64_t>(array, "offsets");
  require(!offsets.empty() && offsets.front() == 0 && offsets.back() == size &&
              std::ranges::is_sorted(offsets),
          "a sentence is out of range");
  return offsets;
}

// It keeps every array that it is given alive.
class NgramQueries {
 public:
  NgramQueries(py::handle probabilities, py::handle backoffs, int32_t end, float penalty,
               bool marks_dead_ends)
      : model_{
            span_of<const float>(probabilities, "unigrams"), {}, {}, end, penalty, marks_dead_ends},
        arrays_{py::make_tuple(probabilities, backoffs)} {
    model_.backoffs = span_of<const float>(backoffs, "back-offs", model_.probabilities.size());
    require(0 <= end && end < std::ssize(model_.probabilities), "the end is out of range");
  }

  const Model& model() const { return model_; }
  float start_probability() const { return model_.start_probability; }
  void set_start_probability(float value) { model_.start_probability = value; }

  void add_hash(py::handle table, bool is_top) {
    const auto cells = kHost.view<const uint32_t>(table, "table", {-1, kBucketCells});
    require(cells.rows() > 0, "the table is empty");
    add(HashLevel({cells.data, cells.rows() * kBucketCells}, is_top), table);
  }

  void add_linear_hash(py::handle table) {
    const auto cells = kHost.view<const uint32_t>(table, "table", {-1, -1});
    const uint64_t size = cells.rows();
    const uint32_t width = cells.shape[1];
    require(size > 0 && (width == 3 || width == 4), "the table has the wrong shape");
    add(LinearHashLevel({reinterpret_cast<const uint8_t*>(cells.data), size, 4 * width}), table);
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

  using Markers = std::pair<uint32_t, uint32_t>;  // The file's ids of <s> and </s>.

  void add_kenlm_probing(Markers markers, py::handle bucket_array) {
    const auto buckets = kHost.view<const uint8_t>(bucket_array, "buckets", {-1, -1});
    const uint64_t size = buckets.rows();
    const uint32_t width = buckets.shape[1];
    require(size > 0 && (width == 12 || width >= 16), "the table has the wrong shape");
    const KenlmIds ids(model_.end, markers.first, markers.second);
    add(KenlmProbingLevel({buckets.data, size, width}, ids, model_.levels.empty()), bucket_array);
    model_.is_keyed_by_suffix = true;
    model_.nodes_are_hashes = true;
  }

  void add_kenlm_trie(Markers markers, py::handle unigram_array, uint64_t size,
                      std::array<uint32_t, 4> bits, py::handle record_array,
                      py::handle probabilities, py::handle backoffs, py::handle pointer_array) {
    const auto [word_bits, probability_bits, backoff_bits, pointer_bits] = bits;
    require(std::max({word_bits, probability_bits, backoff_bits}) <= 32 && pointer_bits <= 56,
            "a field is too wide");
    const auto pointers = span_of<const uint8_t>(pointer_array, "pointers");
    KenlmTrieLevel::Records records = {
        nullptr,
        size,
        word_bits,
        probability_bits,
        backoff_bits,
        pointer_bits,
        optional_bytes(probabilities, uint64_t{4} << probability_bits),
        optional_bytes(backoffs, uint64_t{4} << backoff_bits),
        pointers.empty() ? nullptr : pointers.data(),
        pointers.size() / 8};
    const int64_t n_bytes = ((size + 1) * records.record_bits() + 7) / 8 + kSpareBytes;
    records.bytes = span_of<const uint8_t>(record_array, "records", n_bytes).data();
    const KenlmIds ids(model_.end, markers.first, markers.second);
    const auto unigrams = span_of<const uint8_t>(unigram_array, "unigrams");
    require(std::max({markers.first, markers.second, ids.size() - 1}) + 1 <
                unigrams.size() / KenlmTrieLevel::kUnigramBytes,
            "there are too few unigrams");
    add(KenlmTrieLevel(records, ids, model_.levels.empty() ? unigrams.data() : nullptr),
        unigram_array, record_array, probabilities, backoffs, pointer_array);
    model_.is_keyed_by_suffix = true;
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

  py::array score_sentences(py::handle word_array, py::handle offset_array, int threads) const {
    const auto words = span_of<const int32_t>(word_array, "words");
    const auto offsets = offsets_in(offset_array, words.size());
    const int64_t count = offsets.size() - 1;
    py::array_t<double> totals(count);
    double* const results = totals.mutable_data();
    const int64_t cost = 1 + words.size() / std::max<int64_t>(count, 1);
    in_threads(count, cost, threads, [&](Scorer& scorer, int64_t first, int64_t end) {
      scorer.score_sentences(words.data(), offsets.subspan(first, end - first + 1),
                             results + first);
    });
    return totals;
  }

  // The log10 probabilities and the matched lengths of lines that may hold <s> and </s> anywhere.
  py::tuple score_tokens(py::handle token_array, py::handle offset_array, bool follow_start,
                         int threads) const {
    const auto tokens = span_of<const int32_t>(token_array, "tokens");
    const auto offsets = offsets_in(offset_array, tokens.size());
    std::vector<int32_t> positions(tokens.size());
    for (size_t i = 0; i + 1 < offsets.size(); ++i) {
      const auto line = tokens.subspan(offsets[i], offsets[i + 1] - offsets[i]);
      find_positions(model_, line, follow_start, positions.data() + offsets[i]);
    }
    std::vector<double> scores(tokens.size());
    std::vector<int32_t> lengths(tokens.size());
    in_threads(tokens.size(), 1, threads, [&](Scorer& scorer, int64_t first, int64_t end) {
      scorer.score({tokens, positions.data()}, first, end, scores.data(), lengths.data());
    });
    std::vector<float> in_log10(scores.size());
    for (size_t i = 0; i < scores.size(); ++i) in_log10[i] = scores[i] * std::numbers::log10e;
    return py::make_tuple(to_numpy<float>(std::move(in_log10)),
                          to_numpy<int32_t>(std::move(lengths)));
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

WordIds kenlm_word_ids(py::handle hashes) {
  return {span_of<const uint64_t>(hashes, "hashes"), kenlm_hash_of_padded};
}

void translate_damage(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const DamagedTable& error) {
    PyErr_SetString(py::module_::import("vsmcore").attr("DataError").ptr(), error.what());
  }
}

}  // namespace

void bind_scoring(py::module_& module) {
  const py::class_<Model> opaque(module, "NgramModel");
  py::class_<NgramQueries>(module, "NgramQueries")
      .def_property_readonly("model", &NgramQueries::model)
      .def(py::init<py::handle, py::handle, int32_t, float, bool>())
      .def_property("start_probability", &NgramQueries::start_probability,
                    &NgramQueries::set_start_probability)
      .def("add_hash", &NgramQueries::add_hash)
      .def("add_linear_hash", &NgramQueries::add_linear_hash)
      .def("add_trie", &NgramQueries::add_trie)
      .def("add_bloom", &NgramQueries::add_bloom)
      .def("add_kenlm_probing", &NgramQueries::add_kenlm_probing)
      .def("add_kenlm_trie", &NgramQueries::add_kenlm_trie)
      .def("score", &NgramQueries::score)
      .def("score_sentences", &NgramQueries::score_sentences)
      .def("score_tokens", &NgramQueries::score_tokens)
      .def("score_words", &NgramQueries::score_words);
  module.def("kenlm_word_hash", &kenlm_word_hash);
  module.def("kenlm_word_ids", &kenlm_word_ids);
  py::register_local_exception_translator(&translate_damage);
}

}  // namespace vsm::ngram
