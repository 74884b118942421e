// The fused output layers in training, at the sizes of a small language model.
#include "nn/outputs.h"

#include "arrays.h"
#include "cpu/nn/jobs.h"
#include "peaks.h"
#include "zipf.h"

namespace vsm::nn {
namespace {

constexpr int64_t kRows = 512, kDim = 128, kWords = 10'000;
constexpr int64_t kBagSize = 100, kClasses = kWords / kBagSize, kDraws = 16, kPathLength = 12;

template <typename Job>
void add(const std::string& name, const Job& job) {
  for (const std::string& level : supported_levels()) {
    benchmark::RegisterBenchmark((name + "/" + level).c_str(), [=](benchmark::State& state) {
      measure(state, "flops", peak_flops(level), [&] {
        run_job(job, level, 1);
        return 6 * kRows * job.width * kDim;
      });
    })->Unit(benchmark::kMicrosecond);
  }
}

const bool kRegistered = [] {
  static Arrays a;
  static const auto ids = zipf_ids(kWords, kRows * kPathLength);
  const auto* const words = reinterpret_cast<const int32_t*>(ids.data());
  const auto job_of = [](int64_t width) {
    return OutputJob{.rows = kRows,
                     .dim = kDim,
                     .n_units = kWords,
                     .width = width,
                     .hidden = a.make(kRows * kDim),
                     .table = a.make(kWords * kDim, 0.01f),
                     .bias = a.make(kWords),
                     .scores = a.make(kRows * width),
                     .has_direct = false,
                     .losses = a.make(kRows),
                     .to_hidden = a.make(kRows * kDim),
                     .table_gradient = a.make(kWords * kDim),
                     .bias_gradient = a.make(kWords),
                     .touched = a.make(kWords, false),
                     .bias_touched = nullptr};
  };
  add("softmax_output", SoftmaxOutput{job_of(kWords), words});
  const Bags paths = {words, nullptr, nullptr, kPathLength};
  add("logistic_output", LogisticOutput{job_of(kPathLength), paths, a.make(kPathLength, 1.0f)});

  const auto* const offsets = a.generate(kClasses + 1, [](int64_t i) { return i * kBagSize; });
  const Bags draws = {words, offsets,
                      a.generate(kRows, [](int i) -> int32_t { return i * kDraws / kRows; }),
                      kBagSize};
  add("noise_output", NoiseOutput{{job_of(kBagSize), draws, kDraws}});

  // Word w is item w / kClasses of class w % kClasses.
  const Bags members = {
      a.generate(kWords, [](int i) -> int32_t { return i % kBagSize * kClasses + i / kBagSize; }),
      offsets, a.generate(kRows, [=](int i) -> int32_t { return words[i] % kClasses; }), kBagSize};
  const auto* const places =
      a.generate(kWords, [](int word) -> int32_t { return word / kClasses; });
  add("class_output", ClassOutput{{job_of(kBagSize), members, kClasses}, words, places});
  return true;
}();

}  // namespace
}  // namespace vsm::nn
