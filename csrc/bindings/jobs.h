// Python's arguments as kernel jobs, for both devices. Types and shapes are checked here; the
// contents of tables that Python derives, such as tree paths, are trusted.
#pragma once

#include <span>

#include "bindings/arrays.h"
#include "common/top_k.h"
#include "common/word2vec.h"

namespace vsm {

inline Loss read_loss(const std::string& name) {
  if (name == "ns") return Loss::kNegativeSampling;
  if (name == "nce") return Loss::kNce;
  if (name == "hs+ns") return Loss::kTreeAndNegatives;
  require(name == "hs", "unknown loss " + name);
  return Loss::kHierarchicalSoftmax;
}

inline Combine read_combine(const std::string& name) {
  if (name == "mean") return Combine::kMean;
  if (name == "sum") return Combine::kSum;
  require(name == "concat", "unknown way to combine: " + name);
  return Combine::kConcatenation;
}

inline void read_word2vec_spec(const py::handle& spec, const Memory& memory, Word2VecJob& job) {
  job.cbow = spec.attr("cbow").cast<bool>();
  job.loss = read_loss(spec.attr("loss").cast<std::string>());
  job.combine = read_combine(spec.attr("combine").cast<std::string>());
  job.tags_only = spec.attr("tags_only").cast<bool>();
  job.dim = spec.attr("dim").cast<int32_t>();
  job.window = spec.attr("window").cast<int32_t>();
  job.full_windows = spec.attr("full_windows").cast<bool>();
  job.noise_uses = spec.attr("noise_uses").cast<int32_t>();
  job.first_rate = spec.attr("first_rate").cast<double>();
  job.rate_drop_per_token = spec.attr("rate_drop_per_token").cast<double>();
  require(job.dim > 0 && job.window > 0 && job.noise_uses > 0, "sizes must be positive");

  const auto keep = memory.view<const uint32_t>(spec.attr("keep"), "keep", {-1});
  require(keep.rows() > 0 && keep.rows() <= INT32_MAX, "there must be 1 to 2^31 words");
  job.keep = keep.data;
  job.n_words = static_cast<uint32_t>(keep.rows());
  if (!spec.attr("parts").is_none()) {
    job.part_offsets =
        memory.view<const int64_t>(spec.attr("part_offsets"), "part_offsets", {keep.rows() + 1})
            .data;
    job.parts = memory.view<const uint32_t>(spec.attr("parts"), "parts", {-1}).data;
  } else if (!spec.attr("frozen").is_none()) {
    job.frozen = memory.view<const bool>(spec.attr("frozen"), "frozen", {keep.rows()}).data;
  }
  if (!spec.attr("tags").is_none()) {
    require(!job.parts, "documents cannot have subwords");
    job.tag_offsets =
        memory.view<const int64_t>(spec.attr("tag_offsets"), "tag_offsets", {-1}).data;
    job.tags = memory.view<const uint32_t>(spec.attr("tags"), "tags", {-1}).data;
  }
  if (has_tree(job)) {
    job.path_offsets =
        memory.view<const int64_t>(spec.attr("path_offsets"), "path_offsets", {keep.rows() + 1})
            .data;
    job.path_steps = memory.view<const uint32_t>(spec.attr("path_steps"), "path_steps", {-1}).data;
  }
  if (has_noise(job)) {
    job.negatives = spec.attr("negatives").cast<int32_t>();
    require(job.negatives > 0, "negatives must be positive");
    job.noise = reinterpret_cast<const AliasSlot*>(
        memory.view<const uint32_t>(spec.attr("noise"), "noise", {keep.rows(), 2}).data);
  }
}

// `spec`, `weights` and `text` are the classes of vsmcore.backend.word2vec_job. Rows must be a
// multiple of `row_multiple` floats long.
inline Word2VecJob read_word2vec_job(const py::handle& spec, const py::handle& weights,
                                     const py::handle& text, const Memory& memory,
                                     int row_multiple) {
  Word2VecJob job = {};
  read_word2vec_spec(spec, memory, job);

  const auto input = memory.view<float>(weights.attr("input"), "input", {-1, -1});
  require(input.rows() >= job.n_words, "input needs a row for each word");
  require(input.shape[1] >= job.dim && input.shape[1] % row_multiple == 0, "rows are not padded");
  job.input = input.data;
  job.stride = static_cast<int32_t>(input.shape[1]);
  job.n_inputs = static_cast<uint32_t>(input.rows());
  job.combined_stride = job.stride * spec.attr("n_concatenated").cast<int32_t>();
  job.output_stride = job.combined_stride * (job.loss == Loss::kTreeAndNegatives ? 2 : 1);
  job.output =
      memory.view<float>(weights.attr("output"), "output", {job.n_words, job.output_stride}).data;
  if (job.loss == Loss::kNce) {
    job.shift = memory.view<float>(weights.attr("shift"), "shift", {job.n_words}).data;
  }

  const auto offsets = memory.view<const int64_t>(text.attr("offsets"), "offsets", {-1});
  job.ids = reinterpret_cast<const uint32_t*>(
      memory.view<const int32_t>(text.attr("ids"), "ids", {-1}).data);
  job.offsets = offsets.data;
  job.n_sentences = offsets.rows();
  job.first_token = text.attr("first_token").cast<int64_t>();
  job.first_sentence = text.attr("first_sentence").cast<int64_t>();
  job.token_key = text.attr("token_key").cast<uint64_t>();
  job.noise_key = text.attr("noise_key").cast<uint64_t>();
  return job;
}

inline std::span<const Stretch> read_stretches(const py::handle& array, const Memory& memory) {
  const auto view = memory.view<const int64_t>(array, "stretches", {-1, 4});
  return {reinterpret_cast<const Stretch*>(view.data), static_cast<size_t>(view.rows())};
}

inline Damping read_damping(const py::handle& damping, const Word2VecJob& job,
                            const Memory& memory) {
  return {memory.view<const float>(damping.attr("input"), "input damping", {job.n_inputs}).data,
          memory.view<const float>(damping.attr("output"), "output damping", {job.n_words}).data};
}

inline TopKJob read_top_k_job(const py::handle& scores, const py::handle& scales, int64_t first_row,
                              const py::handle& best_scores, const py::handle& best_rows,
                              const Memory& memory) {
  const auto block = memory.view<const float>(scores, "scores", {-1, -1});
  const auto best = memory.view<float>(best_scores, "best_scores", {block.rows(), -1});
  require(best.shape[1] > 0, "k must be positive");
  return {block.data,
          memory.view<const float>(scales, "scales", {block.shape[1]}).data,
          block.rows(),
          block.shape[1],
          first_row,
          best.data,
          memory.view<int64_t>(best_rows, "best_rows", best.shape).data,
          best.shape[1]};
}

}  // namespace vsm
