#include <atomic>
#include <list>
#include <memory>

#include "bindings/fast_calls.h"
#include "bindings/linear_arguments.h"
#include "cpu/threads.h"
#include "linear/output_layer.h"
#include "linear/text_reader.h"
#include "text/word_ids.h"

namespace vsm::linear {
namespace {

constexpr size_t kBytesPerThread = 1 << 15;  // Less is done sooner than a thread starts.
constexpr size_t kBytesUnderGil = 1 << 10;
constexpr size_t kTurnsPerThread = 64;

using Rows = std::unique_ptr<InputRows>;

// The rows may lie apart, and need not be aligned.
Rows dense_rows(const py::array& table, const std::string& level) {
  require(host_facts(table)->type == "<f4" && table.ndim() == 2, "expected float32 rows");
  require(table.shape(1) == 1 || table.size() == 0 || table.strides(1) == sizeof(float),
          "a row must be contiguous");
  require(table.shape(1) > 0 && table.strides(0) >= 0, "the table has the wrong shape");
  const Table rows = {static_cast<const char*>(table.data()), table.strides(0),
                      static_cast<int32_t>(table.shape(1))};
  return std::make_unique<DenseRows>(rows, table.shape(0), kernels_for(level.c_str()));
}

Rows quantized_rows(py::handle matrix) {
  const auto [n_rows, dim] = matrix.attr("shape").cast<std::pair<int64_t, int32_t>>();
  const int32_t part_size = matrix.attr("part_size").cast<int32_t>();
  require(n_rows >= 0 && dim > 0 && part_size > 0, "the matrix has the wrong shape");
  const int64_t n_parts = (dim - 1) / part_size + 1;
  constexpr int64_t kCentroids = ProductCodes::kCentroids;
  const ProductCodes codes = {
      kHost.view<const uint8_t>(matrix.attr("codes"), "codes", {n_rows, n_parts}).data,
      span_of<const float>(matrix.attr("centroids"), "centroids", dim * kCentroids).data(),
      part_size, optional_data<const uint8_t>(matrix.attr("norm_codes"), "norm_codes", n_rows),
      optional_data<const float>(matrix.attr("norm_centroids"), "norm_centroids", kCentroids)};
  require(!codes.norm_codes || codes.norms, "the norms have no centroids");
  return std::make_unique<QuantizedRows>(codes, n_rows, dim);
}

Rows projected_rows(const InputRows& rows, py::handle output, py::handle products,
                    const std::string& level) {
  const auto outputs = kHost.view<const float>(output, "output", {-1, padded(rows.dim)});
  require(0 < outputs.rows() && outputs.rows() <= ProjectedRows::kMostOutputs, "too many outputs");
  const auto cache = kHost.view<uint32_t>(products, "products", {rows.n_rows, outputs.rows()});
  return std::make_unique<ProjectedRows>(rows, outputs.data, outputs.rows(), cache.data,
                                         kernels_for(level.c_str()));
}

// With `buckets` None, all have rows.
Features make_features(const WordIds& dictionary, uint32_t n_words, py::handle ngrams,
                       py::handle buckets, py::handle positions, bool is_pruned,
                       const Splitter* splitter) {
  const NgramRules rules = read_ngram_rules(ngrams);
  if (buckets.is_none()) {
    const int64_t n_rows = int64_t{n_words} + rules.subwords.n_buckets;
    return {dictionary.table(), n_words, n_rows, rules, BucketRows(n_words), splitter};
  }
  const auto kept = span_of<const int32_t>(buckets, "buckets");
  const auto places = span_of<const int32_t>(positions, "positions", kept.size());
  int64_t n_rows = n_words;
  for (size_t i = 0; i < kept.size(); ++i) {
    require(kept[i] > (i ? kept[i - 1] : -1) && places[i] >= 0, "the buckets are out of order");
    n_rows = std::max(n_rows, int64_t{n_words} + places[i] + 1);
  }
  const BucketRows rows(n_words, kept, places, is_pruned);
  return {dictionary.table(), n_words, n_rows, rules, rows, splitter};
}

// Strings, bytes or lists of tokens, which stay as they are while the GIL is released.
class Texts {
 public:
  explicit Texts(py::handle texts, bool has_end = true)
      : objects_(owned(PySequence_Tuple(texts.ptr()))) {
    texts_.reserve(PyTuple_GET_SIZE(objects_.ptr()));
    for (const py::handle text : objects_) {
      if (PyList_Check(text.ptr())) {
        std::string& joined = joined_tokens_.emplace_back();
        for (const py::handle token : text) joined.append(bytes_of(token.ptr())).push_back('\0');
        texts_.push_back({joined, true, has_end});
      } else {
        texts_.push_back({bytes_of(text.ptr()), false, has_end});
      }
      n_bytes += texts_.back().bytes.size() + kEndOfText.size();
    }
  }

  int64_t size() const { return texts_.size(); }
  const Text& operator[](size_t i) const { return texts_[i]; }

  size_t n_bytes = 0;

 private:
  py::object objects_;
  std::list<std::string> joined_tokens_;
  std::vector<Text> texts_;
};

class Scorer {
 public:
  Scorer(const Features& features, const InputRows& rows, py::handle output,
         const std::string& loss, py::handle label_counts, const std::string& level)
      : features_(features),
        rows_(rows),
        kernels_(kernels_for(level.c_str())),
        layer_(
            kHost.view<const float>(output, "output", {ssize(label_counts), padded(rows.dim)}).data,
            rows.dim, read_loss(loss), span_of<const int64_t>(label_counts, "label_counts"),
            kernels_) {
    require(layer_.n_labels() > 0, "there are no labels");
    require(features.n_rows <= rows.n_rows, "the table has too few rows");
  }

  py::list top(py::handle text, size_t k, float threshold, bool has_end) {
    py::list pairs;
    for (const auto [probability, label] : best_for(text, k, threshold, has_end, false)) {
      pairs.append(py::make_tuple(label, probability));
    }
    return pairs;
  }

  // As fastText's predict answers: a tuple of the labels' names, and an array of probabilities.
  // Both are empty for a text that has no rows.
  py::tuple named_top(py::handle text, size_t k, float threshold, bool has_end,
                      const py::list& names, float smoothing) {
    const std::vector<Prediction> best = best_for(text, k, threshold, has_end, true);
    py::tuple labels(best.size());
    py::array_t<double> probabilities(best.size());
    for (size_t i = 0; i < best.size(); ++i) {
      labels[i] = names[best[i].label];
      probabilities.mutable_data()[i] = best[i].probability + smoothing;
    }
    return py::make_tuple(labels, probabilities);
  }

  py::tuple top_of_each(py::handle objects, int64_t k, float threshold, int threads) {
    require(k > 0, "k must be positive");
    const Texts texts(objects);
    py::array_t<int32_t> labels({texts.size(), k});
    py::array_t<float> probabilities({texts.size(), k});
    int32_t* const to_labels = labels.mutable_data();
    float* const to_probabilities = probabilities.mutable_data();
    each_text(texts, threads, [&](int64_t text, const float* vector, Workspace& space) {
      const auto best = layer_.top(vector, k, threshold, space.scratch);
      for (int64_t i = 0; i < k; ++i) {
        to_labels[text * k + i] = i < std::ssize(best) ? best[i].label : -1;
        to_probabilities[text * k + i] = i < std::ssize(best) ? best[i].probability : 0;
      }
    });
    return py::make_tuple(labels, probabilities);
  }

  py::array probabilities(py::handle objects, int threads) {
    return row_for_each(objects, layer_.n_labels(), threads, [&](auto vector, Workspace& space) {
      return layer_.probabilities(vector, space.scratch).data();
    });
  }

  py::array vectors(py::handle objects, int threads) {
    return row_for_each(objects, rows_.dim, threads,
                        [](auto vector, Workspace&) { return vector; });
  }

  py::array rows_of(py::handle text, bool has_end) const {
    const Texts texts(py::make_tuple(text), has_end);
    return to_numpy<uint32_t>(TextReader(features_, rows_, kernels_).rows_of(texts[0]));
  }

 private:
  struct Workspace {
    TextReader reader;
    OutputLayer::Scratch scratch;
  };

  std::vector<Prediction> best_for(py::handle text, size_t k, float threshold, bool has_end,
                                   bool needs_rows) {
    require(k > 0, "k must be positive");
    const Texts texts(py::make_tuple(text), has_end);
    std::vector<Prediction> best;
    each_text(texts, 1, [&](int64_t, const float* vector, Workspace& space) {
      const bool is_zero = std::all_of(vector, vector + rows_.dim, [](float x) { return x == 0; });
      if (needs_rows && is_zero && space.reader.rows_of(texts[0]).empty()) return;
      const auto found = layer_.top(vector, k, threshold, space.scratch);
      best.assign(found.begin(), found.end());
    });
    return best;
  }

  static int64_t ssize(py::handle array) { return py::len(array); }

  // Calls body(number, vector, workspace) for each text. Workspaces are lent and given back under
  // the GIL, so there is no lock for a fork to leave held.
  template <typename Body>
  void each_text(const Texts& texts, int threads, const Body& body) {
    require(threads > 0, "threads must be positive");
    const size_t n_threads = std::min<size_t>(threads, texts.n_bytes / kBytesPerThread + 1);
    std::vector<std::unique_ptr<Workspace>> lent;
    while (lent.size() < n_threads) {
      if (idle_.empty()) idle_.emplace_back(new Workspace{{features_, rows_, kernels_}, {}});
      lent.push_back(std::move(idle_.back()));
      idle_.pop_back();
    }
    const int64_t turn = texts.size() / (n_threads * kTurnsPerThread) + 1;
    std::atomic<int64_t> next = 0;
    const auto work = [&](int thread) {
      Workspace& space = *lent[thread];
      for (int64_t first; (first = next.fetch_add(turn)) < texts.size();) {
        for (int64_t i = first; i < std::min(first + turn, texts.size()); ++i) {
          body(i, space.reader.mean_of(texts[i]), space);
        }
      }
    };
    if (texts.n_bytes < kBytesUnderGil) {
      work(0);
    } else {
      without_gil([&] { run_threads(n_threads, work); });
    }
    std::move(lent.rbegin(), lent.rend(), std::back_inserter(idle_));
  }

  template <typename RowOf>
  py::array row_for_each(py::handle objects, int64_t width, int threads, const RowOf& row_of) {
    const Texts texts(objects);
    py::array_t<float> rows({texts.size(), width});
    float* const data = rows.mutable_data();
    each_text(texts, threads, [&](int64_t text, const float* vector, Workspace& space) {
      std::copy_n(row_of(vector, space), width, data + text * width);
    });
    return rows;
  }

  const Features& features_;
  const InputRows& rows_;
  const Kernels& kernels_;
  OutputLayer layer_;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace

void bind_scoring(py::module_& module) {
  py::class_<InputRows>(module, "InputRows")
      .def_static("dense", &dense_rows, py::keep_alive<0, 1>())
      .def_static("quantized", &quantized_rows, py::keep_alive<0, 1>())
      .def_readonly("n_rows", &InputRows::n_rows)
      .def("projected", &projected_rows, py::keep_alive<0, 1>(), py::keep_alive<0, 2>(),
           py::keep_alive<0, 3>());
  py::class_<Features>(module, "LinearFeatures")
      .def(py::init(&make_features), py::keep_alive<1, 2>(), py::keep_alive<1, 8>());
  py::class_<Scorer>(module, "LinearScorer")
      .def(py::init<const Features&, const InputRows&, py::handle, const std::string&, py::handle,
                    const std::string&>(),
           py::keep_alive<1, 2>(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>())
      .def("top", &Scorer::top)
      .def("named_top", &Scorer::named_top)
      .def("top_of_each", &Scorer::top_of_each)
      .def("probabilities", &Scorer::probabilities)
      .def("vectors", &Scorer::vectors)
      .def("rows_of", &Scorer::rows_of);
}

}  // namespace vsm::linear
