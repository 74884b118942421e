#include "cpu/levels.h"

#include <stdexcept>
#include <utility>

#ifdef VSM_X86_LEVELS
#include <cpuid.h>
#endif

namespace vsm {
namespace {

#ifdef VSM_X86_LEVELS
// Older compilers' __builtin_cpu_supports does not know this one.
bool has_f16c() {
  unsigned eax, ebx, ecx, edx;
  return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}
#endif

// The features checked here are the ones that CMakeLists.txt enables for each level.
std::vector<std::pair<std::string, const Kernels*>> runnable() {
  std::vector<std::pair<std::string, const Kernels*>> levels = {{"baseline", &baseline::kKernels}};
#ifdef VSM_X86_LEVELS
  static const bool kHasF16c = has_f16c();  // Asking is slow in a virtual machine.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2") && kHasF16c) {
    levels.emplace_back("avx2", &avx2::kKernels);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
      levels.emplace_back("avx512", &avx512::kKernels);
    }
  }
#endif
  return levels;
}

}  // namespace

std::vector<std::string> supported_levels() {
  std::vector<std::string> names;
  for (const auto& level : runnable()) names.push_back(level.first);
  return names;
}

void require_supported(const std::string& level) { kernels_for(level); }

const Kernels& kernels_for(const std::string& level) {
  static const auto kRunnable = runnable();
  for (const auto& [name, kernels] : kRunnable) {
    if (name == level) return *kernels;
  }
  throw std::invalid_argument("this processor cannot run the SIMD level " + level);
}

}  // namespace vsm
