#include <pybind11/stl.h>

#include <algorithm>

#include "bindings/jobs.h"
#include "cpu/doc2vec_inference.h"
#include "cpu/half_products.h"
#include "cpu/levels.h"
#include "cpu/sampling_tables.h"
#include "cpu/top_k.h"
#include "cpu/word2vec.h"
#include "cpu/word2vec_rounds.h"

namespace vsm {
namespace {

// With `rounds`, which has a size and a damping, the result does not depend on the threads.
// Without, each thread has its own copy of the first `hot_rows` of the input and of the output.
std::pair<double, double> word2vec(py::handle spec, py::handle weights, py::handle text,
                                   py::handle stretch_array, const std::string& level, int threads,
                                   py::handle rounds, std::pair<uint32_t, uint32_t> hot_rows) {
  const Word2VecJob job = read_word2vec_job(spec, weights, text, kHost, 16);
  const auto stretches = read_stretches(stretch_array, kHost);
  const int64_t end_token = job.first_token + py::len(text.attr("ids"));
  for (const Stretch& stretch : stretches) {
    require(job.first_token <= stretch.begin && stretch.begin <= stretch.end &&
                stretch.end <= end_token && stretch.sentence >= job.first_sentence,
            "a stretch lies outside the text");
  }
  require(threads > 0, "threads must be positive");
  const HotRowCounts hot = {hot_rows.first, hot_rows.second};
  require(hot.input <= job.n_inputs && hot.output <= job.n_words, "there are too many hot rows");
  std::optional<Rounds> plan;
  if (!rounds.is_none()) {
    plan = {rounds.attr("size").cast<size_t>(), read_damping(rounds.attr("damping"), job, kHost)};
    require(plan->size > 0, "a round needs a stretch");
  }
  const py::gil_scoped_release unlocked;
  const Kernels& kernels = kernels_for(level);
  const Tally tally = plan ? train_in_rounds(job, stretches, *plan, kernels, threads)
                           : train_word2vec(job, stretches, kernels, threads, hot);
  return {tally.loss, tally.predictions};
}

// Each of the text's sentences is a document.
void infer_documents(py::handle spec, py::handle weights, py::handle text, int epochs,
                     std::pair<double, double> rates, py::handle vectors,
                     const std::string& level) {
  const Word2VecJob job = read_word2vec_job(spec, weights, text, kHost, 16);
  const std::span offsets(job.offsets, job.n_sentences);
  require(!offsets.empty() && offsets.front() == 0 && std::ranges::is_sorted(offsets) &&
              offsets.back() == static_cast<int64_t>(py::len(text.attr("ids"))),
          "the offsets do not fit the ids");
  float* const rows = kHost.view<float>(vectors, "vectors", {job.n_sentences - 1, job.dim}).data;
  const py::gil_scoped_release unlocked;
  infer_document_vectors(job, {epochs, rates.first, rates.second}, kernels_for(level), rows);
}

void top_k(py::handle scores, py::handle scales, int64_t first_row, py::handle best_scores,
           py::handle best_rows) {
  const TopKJob job = read_top_k_job(scores, scales, first_row, best_scores, best_rows, kHost);
  const py::gil_scoped_release unlocked;
  merge_top_k(job);
}

void widen(py::handle halves, py::handle floats, const std::string& level) {
  const auto from = kHost.view<const int16_t>(halves, "halves", {-1});
  float* const to = kHost.view<float>(floats, "floats", {from.rows()}).data;
  const py::gil_scoped_release unlocked;
  kernels_for(level).widen(from.data, from.rows(), to);
}

void half_products(py::handle queries, py::handle halves, py::handle products,
                   const std::string& level, int threads) {
  const auto left = kHost.view<const float>(queries, "queries", {-1, -1});
  const int64_t dim = left.shape[1];
  const auto right = kHost.view<const int16_t>(halves, "halves", {-1, dim});
  float* const result = kHost.view<float>(products, "products", {left.rows(), right.rows()}).data;
  require(dim >= HalfProducts::kLeastDim, "rows are too short");
  require(threads > 0, "threads must be positive");
  const py::gil_scoped_release unlocked;
  multiply_halves({left.data, right.data, result, left.rows(), right.rows(), dim},
                  kernels_for(level), threads);
}

py::array alias_table(py::handle weights) {
  const auto view = kHost.view<const double>(weights, "weights", {-1});
  return to_numpy<uint32_t>(build_alias_table({view.data, static_cast<size_t>(view.rows())}))
      .reshape({view.rows(), int64_t{2}});
}

py::array draw_from_alias_table(py::handle table, uint64_t key, size_t count) {
  const auto view = kHost.view<const uint32_t>(table, "table", {-1, 2});
  require(view.rows() > 0, "the table is empty");
  std::vector<uint32_t> draws(count);
  for (size_t i = 0; i < count; ++i) {
    draws[i] = draw_alias(reinterpret_cast<const AliasSlot*>(view.data),
                          static_cast<uint32_t>(view.rows()), random_bits(key, i));
  }
  return to_numpy<uint32_t>(std::move(draws));
}

py::tuple huffman_paths(py::handle counts) {
  const auto view = kHost.view<const int64_t>(counts, "counts", {-1});
  TreePaths paths = build_huffman_paths({view.data, static_cast<size_t>(view.rows())});
  return py::make_tuple(to_numpy<int64_t>(std::move(paths.offsets)),
                        to_numpy<uint32_t>(std::move(paths.steps)));
}

}  // namespace

void bind_kernels(py::module_& module) {
  module.def("simd_levels", &supported_levels);
  module.def("word2vec", &word2vec);
  module.def("infer_documents", &infer_documents);
  module.def("top_k", &top_k);
  module.def("widen", &widen);
  module.def("half_products", &half_products);
  module.def("alias_table", &alias_table);
  module.def("draw_from_alias_table", &draw_from_alias_table);
  module.def("huffman_paths", &huffman_paths);
}

}  // namespace vsm
