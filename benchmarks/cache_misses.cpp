// Prints the nanoseconds that one thread takes for each independent read of a random cache line
// of a file, with the best of several ways to prefetch.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "ngram/level.h"

namespace {

template <int Locality>
double nanoseconds_a_read(const volatile char* bytes, uint64_t n_lines, uint64_t ahead) {
  constexpr uint64_t kReads = 4'000'000;
  static uint64_t first = Locality * (uint64_t{1} << 40);
  first += kReads;
  const auto line = [&](uint64_t i) {
    return bytes + 64 * vsm::ngram::scaled(vsm::ngram::mixed(i), n_lines);
  };
  const auto start = std::chrono::steady_clock::now();
  for (uint64_t i = first, end = first + kReads; i < end; ++i) {
    __builtin_prefetch(const_cast<const char*>(line(i + ahead)), 0, Locality);
    [[maybe_unused]] const char byte = *line(i);
  }
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  return time.count() / kReads;
}

}  // namespace

int main(int n_arguments, char** arguments) {
  const int file = n_arguments == 2 ? open(arguments[1], O_RDONLY) : -1;
  const off_t size = lseek(file, 0, SEEK_END);
  const void* const memory = mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
  if (memory == MAP_FAILED) {
    std::perror("usage: cache_misses FILE");
    return 1;
  }
  const auto* const bytes = static_cast<const char*>(memory);
  std::printf("%f\n", std::min({nanoseconds_a_read<3>(bytes, size / 64, 32),
                                nanoseconds_a_read<2>(bytes, size / 64, 64),
                                nanoseconds_a_read<0>(bytes, size / 64, 32)}));
}
