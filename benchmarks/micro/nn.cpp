// The kernels of csrc/nn/, at the sizes of a small language model. They do little arithmetic, so
// their rate is the bytes that they move. Rows that stay in the cache take it past 100%.
#include "arrays.h"
#include "cpu/nn/jobs.h"
#include "nn/cells.h"
#include "nn/direct.h"
#include "nn/dropout.h"
#include "nn/losses.h"
#include "nn/lstm.h"
#include "nn/optimizer.h"
#include "nn/summed_rows.h"
#include "nn/translation.h"
#include "nn/word_sums.h"
#include "peaks.h"
#include "zipf.h"

namespace vsm::nn {
namespace {

constexpr int64_t kRows = 512, kDim = 128, kWords = 10'000, kWidth = 26;
constexpr int64_t kUnits = kRows * kDim, kCandidates = kRows * kWidth, kTable = kWords * kDim;

template <typename Job>
void add(const std::string& name, int64_t floats_moved, const Job& job) {
  for (const std::string& level : supported_levels()) {
    benchmark::RegisterBenchmark((name + "/" + level).c_str(), [=](benchmark::State& state) {
      measure(state, "bytes", peak_bytes_read(), [&] {
        run_job(job, level, 1);
        return floats_moved * sizeof(float);
      });
    })->Unit(benchmark::kMicrosecond);
  }
}

const bool kRegistered = [] {
  static Arrays a;
  static const auto ids = zipf_ids(kWords, kCandidates);
  static const auto noise = build_alias_table(zipf_weights(kWords));
  const auto* const words = reinterpret_cast<const int32_t*>(ids.data());
  const auto units = [](int gates = 1) { return a.make(gates * kUnits); };
  const Job batch = {kRows, 0};
  const Bags bags = {words, nullptr, nullptr, kWidth};
  float *const table = a.make(kTable), *const bias = a.make(kWords), *const losses = a.make(kRows);
  float* const scores = a.make(kCandidates);
  bool* const marks = a.make(kWords, false);
  const int64_t gathered = kCandidates * kDim;
  add("score_rows", gathered, ScoreRows{batch, bags, kDim, table, bias, units(), scores});
  add("sum_rows", gathered, SumRows{batch, bags, kDim, table, scores, units()});
  add("spread_rows", 2 * gathered,
      SpreadRows{batch, bags, kDim, units(), scores, table, bias, marks});
  add("sum_marked_rows", gathered,
      SumMarkedRows{batch, bags, kDim, a.make(kRows, true), table, units()});
  add("sum_words", gathered, SumWords{batch, bags, kDim, kWords, table, nullptr, true, units()});
  const WeighMarkedRows weighed = {batch, kDim, units(), a.make(kRows, true), a.make(kRows, 0.0f)};
  add("weigh_marked_rows", 2 * kUnits, weighed);
  add("weigh_marked_gradient", 3 * kUnits, WeighMarkedGradient{weighed, units(), losses});
  add("unit_rows", 2 * kUnits, UnitRows{batch, kDim, units(), units(), losses});
  add("unit_rows_gradient", 3 * kUnits,
      UnitRowsGradient{batch, kDim, units(), a.make(kRows), units(), units()});
  add("exponentiate_cosines", 2 * kRows * kRows,
      ExponentiateCosines{batch, 1e-3, a.make(kRows * kRows), losses});
  float* const sums = a.make(kRows, 2.0f);
  add("matching_loss", 2 * kRows * kRows,
      MatchingLoss{batch, 1, a.make(kRows * kRows, 1.0f), sums, sums, losses});
  const PairsJob pairs = {batch, bags, kDim, a.make(kTable)};
  add("sum_pairs", gathered, SumPairs{pairs, units()});
  add("spread_pairs", 3 * gathered, SpreadPairs{pairs, units(), table, marks});
  add("margin_loss", 60 * kUnits,
      MarginLoss{batch, kDim, 10, 1, units(), units(), units(), units(), losses});
  add("logistic_loss", 2 * kCandidates,
      LogisticLoss{batch, bags, a.make(kWidth, 1.0f), a.make(kCandidates), losses});
  add("softmax_loss", 2 * kRows * kWords,
      SoftmaxLoss{
          batch, {{}, {}, {}, kWords}, a.make(kWords), words, a.make(kRows * kWords), losses});
  add("draw_noise", 3 * kCandidates,
      DrawNoise{batch, noise.data(), kWords, 1, words, kWidth, a.make(kCandidates, 0)});
  add("draw_stratified_noise", 3 * kCandidates,
      DrawStratifiedNoise{batch, noise.data(), kWords, 1, kWidth, a.make(kCandidates, 0)});
  const DirectJob direct = {batch, bags, words, 2};
  add("score_direct", 4 * kCandidates, ScoreDirect{direct, table, a.make(kCandidates)});
  add("spread_direct", 5 * kCandidates, SpreadDirect{direct, scores, table, marks});

  const CellJob cell = {batch, kDim, words, Activation::kTanh, a.make<int32_t>(1, kDim), 1};
  add("cell_forward", 3 * kUnits, CellForward{cell, units(), units(), units(), units()});
  add("cell_backward", 6 * kUnits, CellBackward{cell, units(), units(), units(), units(), units()});
  constexpr int64_t kSteps = 16, kWeights = 4 * kDim * kDim;
  const LstmJob lstm = {kSteps, kRows / kSteps, kDim, words, a.make(kWeights, 0.001f), nullptr};
  add("lstm_forward", 11 * kUnits + kSteps * kWeights,
      LstmForward{lstm, nullptr, units(4), units(), units(), units()});
  add("lstm_backward", 10 * kUnits + kSteps * kWeights,
      LstmBackward{lstm, units(), units(), a.make(4 * kUnits, 0.0f), units(), nullptr});
  add("dropout", 2 * kUnits,
      Dropout{{batch, kDim, {1, 1u << 30, 1.25f, 0}}, nullptr, units(), units()});

  const auto floats = [] { return a.make(kTable); };
  const ParametersJob dense = {1,
                               {{kDim, kTable, floats(), floats(), nullptr, floats(), floats(), 1,
                                 0.01f, 1e-8f, true, 1, 0}}};
  add("sum_squares", kTable, SumSquares{dense, a.make(1, 0.0)});
  add("update", 8 * kTable, Update{dense, nullptr, 0, 0.9f, 0.999f});
  return true;
}();

}  // namespace
}  // namespace vsm::nn
