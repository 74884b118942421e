// Convolution and pooling, as in the second layer of the paper's network.
#include <cmath>

#include "arrays.h"
#include "cpu/nn/jobs.h"
#include "nn/convolution.h"
#include "nn/pooling.h"
#include "peaks.h"

namespace vsm::nn {
namespace {

constexpr int64_t kSentences = 50, kLength = 16, kWidth = 5, kWide = kLength + kWidth - 1, kTop = 4;
constexpr int64_t kInputMaps = 12, kOutputMaps = 14, kDim = 12, kChannels = kOutputMaps * kDim;
constexpr int64_t kTokens = kSentences * kLength, kOutputs = kSentences * kWide;
constexpr int64_t kFilters = kWidth * kInputMaps * kChannels;

template <typename Job>
void add(const std::string& name, const Job& job) {
  constexpr bool kMultiplies = std::is_base_of_v<ConvolutionJob, Job>;
  for (const std::string& level : supported_levels()) {
    benchmark::RegisterBenchmark((name + "/" + level).c_str(), [=](benchmark::State& state) {
      const double peak = kMultiplies ? peak_flops(level) : peak_bytes_read();
      measure(state, kMultiplies ? "flops" : "bytes", peak, [&] {
        run_job(job, level, 1);
        return kMultiplies ? 2 * kTokens * kFilters : kOutputs * kChannels * sizeof(float);
      });
    })->Unit(benchmark::kMicrosecond);
  }
}

const bool kRegistered = [] {
  static Arrays a;
  const auto offsets = [](int64_t length) {
    return a.generate(kSentences + 1, [=](int64_t i) { return i * length; });
  };
  const auto inputs = [] { return a.make(kTokens * kInputMaps * kDim); };
  const auto outputs = [] {
    return a.generate(kOutputs * kChannels, [](float i) { return std::sin(i * i); });
  };
  const ConvolutionJob job = {kWidth, kInputMaps, kOutputMaps, kDim, {kSentences, offsets(kLength)},
                              kTokens};
  add("convolve", Convolve{job, a.make(kFilters), inputs(), outputs()});
  add("convolve_to_inputs", ConvolveToInputs{job, a.make(kFilters), outputs(), inputs()});
  add("convolve_to_filters", ConvolveToFilters{job, inputs(), outputs(), a.make(kFilters)});

  const PoolingJob pooling = {kChannels, kSentences, offsets(kWide), offsets(kTop),
                              Activation::kTanh};
  const int64_t n_kept = kSentences * kTop * kChannels;
  int32_t* const chosen = a.make(n_kept, 0);
  add("pool_forward", PoolForward{pooling, outputs(), a.make(kChannels), chosen, a.make(n_kept)});
  add("pool_backward", PoolBackward{pooling, a.make(n_kept), chosen, a.make(n_kept, 0.0f),
                                    outputs(), a.make(kChannels)});
  return true;
}();

}  // namespace
}  // namespace vsm::nn
