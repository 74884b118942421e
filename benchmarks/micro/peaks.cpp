#include "peaks.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <map>
#include <vector>

namespace vsm {

namespace baseline {
double multiply_add(int, float*);
}
namespace avx2 {
double multiply_add(int, float*);
}
namespace avx512 {
double multiply_add(int, float*);
}

namespace {

// `work` returns how much it did.
template <typename Work>
double best_rate(const Work& work) {
  double best = 0;
  for (int attempt = 0; attempt < 10; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    const double amount = work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::max(best, amount / taken.count());
  }
  return best;
}

}  // namespace

double peak_flops(const std::string& level) {
  static const std::map<std::string, double (*)(int, float*)> kLoops = {
      {"baseline", baseline::multiply_add},
#ifdef VSM_X86_LEVELS
      {"avx2", avx2::multiply_add},
      {"avx512", avx512::multiply_add},
#endif
  };
  float result = 0;
  return best_rate([&] { return kLoops.at(level)(2'000'000, &result); });
}

double peak_bytes_read() {
  const std::vector<char> memory(1 << 28, 1);
  return best_rate([&] {
    benchmark::DoNotOptimize(std::memchr(memory.data(), 0, memory.size()));
    return memory.size();
  });
}

void measure(benchmark::State& state, const std::string& unit, double peak,
             const std::function<double()>& work) {
  double amount = 0;
  const auto start = std::chrono::steady_clock::now();
  for (auto _ : state) amount += work();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  state.counters[unit] = benchmark::Counter(amount, benchmark::Counter::kIsRate);
  state.SetLabel(std::to_string(std::lround(100 * amount / taken.count() / peak)) + "% of peak");
}

}  // namespace vsm
