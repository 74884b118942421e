// What one core of this machine can do, measured.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

namespace vsm {

double peak_flops(const std::string& level);
double peak_bytes_read();

// Times `work`, which returns how many of `unit` it did, and shows its rate as a share of `peak`.
void measure(benchmark::State& state, const std::string& unit, double peak,
             const std::function<double()>& work);

}  // namespace vsm
