#include <cmath>
#include <vector>

#include "common/random.h"
#include "cpu/half_products.h"
#include "cpu/levels.h"
#include "cpu/top_k.h"
#include "peaks.h"

namespace vsm {
namespace {

// Argument: k.
void top_k(benchmark::State& state) {
  const int64_t n_queries = 256, n_columns = 70'000, k = state.range(0);
  std::vector<float> scores(n_queries * n_columns), scales(n_columns, 1);
  for (size_t i = 0; i < scores.size(); ++i) scores[i] = random_bits(1, i) * 0x1p-64;
  measure(state, "bytes", peak_bytes_read(), [&] {
    std::vector<float> best(n_queries * k, -INFINITY);
    std::vector<int64_t> rows(n_queries * k);
    merge_top_k(
        {scores.data(), scales.data(), n_queries, n_columns, 0, best.data(), rows.data(), k});
    return scores.size() * sizeof(float);
  });
}
BENCHMARK(top_k)->ArgName("k")->Arg(10)->Arg(100)->Unit(benchmark::kMillisecond);

// Argument: the number of queries. One is bound by memory, and many by arithmetic.
void half_products(benchmark::State& state, const std::string& level) {
  const int64_t n_queries = state.range(0);
  const int64_t n_rows = n_queries == 1 ? 1'000'000 : 8192;
  const int64_t dim = 100;
  const std::vector<int16_t> rows(n_rows * dim, 0x3555);  // A third.
  const std::vector<float> queries(n_queries * dim, 0.1f);
  std::vector<float> products(n_queries * n_rows);
  const HalfProducts job = {queries.data(), rows.data(), products.data(), n_queries, n_rows, dim};
  const auto multiply = [&] {
    multiply_halves(job, kernels_for(level), 1);
    return 2.0 * n_queries * n_rows * dim;  // With one query, bytes and operations are as many.
  };
  if (n_queries == 1) {
    measure(state, "bytes", peak_bytes_read(), multiply);
  } else {
    measure(state, "flops", peak_flops(level), multiply);
  }
}

const bool kRegistered = [] {
  for (const std::string& level : supported_levels()) {
    benchmark::RegisterBenchmark(("half_products/" + level).c_str(), half_products, level)
        ->ArgName("queries")
        ->Arg(1)
        ->Arg(64)
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace vsm
