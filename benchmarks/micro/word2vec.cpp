#include "cpu/word2vec.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <numeric>

#include "cpu/levels.h"
#include "peaks.h"
#include "zipf.h"

namespace vsm {
namespace {

constexpr int64_t kTokens = 1 << 21;
constexpr int64_t kSentence = 64;
constexpr int64_t kStretch = 512;
constexpr int64_t kStretchesPerCall = 128;
constexpr double kSample = 1e-4;

// On huge pages, as NumPy's large arrays are.
auto random_table(size_t rows, int dim, int stride) {
  constexpr size_t kPage = 2 << 20;
  const size_t bytes = (rows * stride * sizeof(float) / kPage + 1) * kPage;
  std::unique_ptr<float[], decltype(&std::free)> table(
      static_cast<float*>(std::aligned_alloc(kPage, bytes)), &std::free);
#ifdef MADV_HUGEPAGE
  madvise(table.get(), bytes, MADV_HUGEPAGE);
#endif
  for (size_t i = 0; i < rows * stride; ++i) {
    table[i] = static_cast<int>(i % stride) < dim ? (random_bits(2, i) * 0x1p-64 - 0.5) / dim : 0;
  }
  return table;
}

// Arguments: the dimension, and the number of words. 256 words stay in the cache.
void word2vec(benchmark::State& state, const std::string& level, bool cbow, Loss loss) {
  const int dim = state.range(0);
  const int stride = (dim + 15) / 16 * 16;
  const uint32_t n_words = state.range(1);
  const std::vector<double> weights = zipf_weights(n_words);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<int64_t> counts, offsets;
  for (const double weight : weights) counts.push_back(weight * 1e9);
  const TreePaths paths = build_huffman_paths(counts);
  std::vector<uint32_t> keep;
  double kept = 0;
  double path_length = 0;
  for (uint32_t word = 0; word < n_words; ++word) {
    const double ratio = std::max(kSample, 2.0 / n_words) * total / weights[word];
    const double chance = std::min(std::sqrt(ratio) + ratio, 1.0);
    keep.push_back(chance * UINT32_MAX);
    kept += chance * weights[word];
    path_length += chance * weights[word] * (paths.offsets[word + 1] - paths.offsets[word]);
  }
  for (int64_t start = 0; start < kTokens; start += kSentence) offsets.push_back(start);
  std::vector<Stretch> stretches;
  for (int64_t at = 0; at < kTokens; at += kStretch) {
    stretches.push_back({at, at + kStretch, at / kSentence, 0});
  }
  const auto ids = zipf_ids(n_words, kTokens);
  const auto noise = build_alias_table(zipf_weights(n_words, 0.75));
  const auto input = random_table(n_words, dim, stride);
  const auto output = random_table(n_words, dim, stride);
  std::vector<float> shift(n_words);

  const bool tree = loss == Loss::kHierarchicalSoftmax;
  Word2VecJob job = {};
  job.ids = ids.data();
  job.offsets = offsets.data();
  job.n_sentences = offsets.size();
  job.keep = keep.data();
  job.noise = noise.data();
  job.n_words = n_words;
  job.path_offsets = paths.offsets.data();
  job.path_steps = paths.steps.data();
  job.input = input.get();
  job.output = output.get();
  job.shift = shift.data();
  job.dim = dim;
  job.stride = stride;
  job.combined_stride = stride;
  job.output_stride = stride;
  job.cbow = cbow;
  job.loss = loss;
  job.window = 5;
  job.negatives = tree ? 0 : 5;
  job.noise_uses = 5;
  job.first_rate = 0.025;

  // Three multiply-adds for each pair of rows. CBOW also adds up, and adds to, its context.
  const double outputs = tree ? path_length / kept : job.negatives + 1;
  const double flops_per_prediction = dim * (6 * outputs + (cbow ? 2 * (job.window + 1) : 0));
  measure(state, "flops", peak_flops(level), [&] {
    const size_t first = job.token_key++ * kStretchesPerCall % stretches.size();
    job.noise_key = ~job.token_key;
    const std::span some(&stretches[first], kStretchesPerCall);
    return flops_per_prediction * train_word2vec(job, some, kernels_for(level), 1).predictions;
  });
  state.counters["words"] = benchmark::Counter(kStretchesPerCall * kStretch,
                                               benchmark::Counter::kIsIterationInvariantRate);
}

const bool kRegistered = [] {
  const std::pair<std::string, Loss> losses[] = {
      {"ns", Loss::kNegativeSampling}, {"nce", Loss::kNce}, {"hs", Loss::kHierarchicalSoftmax}};
  for (const std::string& level : supported_levels()) {
    for (const bool cbow : {false, true}) {
      for (const auto& [loss_name, loss] : losses) {
        const std::string name = (cbow ? "cbow/" : "skipgram/") + loss_name + "/" + level;
        benchmark::RegisterBenchmark(name.c_str(), word2vec, level, cbow, loss)
            ->ArgNames({"dim", "words"})
            ->ArgsProduct({{100, 300}, {256, 70'000}})
            ->Unit(benchmark::kMillisecond);
      }
    }
  }
  return true;
}();

}  // namespace
}  // namespace vsm
