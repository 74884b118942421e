#include <cmath>
#include <vector>

#include "common/random.h"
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

}  // namespace
}  // namespace vsm
