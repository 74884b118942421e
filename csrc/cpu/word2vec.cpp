#include "cpu/word2vec.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "cpu/threads.h"

namespace vsm {
namespace {

struct alignas(64) CacheLine {
  float values[16];
};

}  // namespace

Tally train_word2vec(const Word2VecJob& job, std::span<const Stretch> stretches,
                     const Kernels& kernels, int threads) {
  size_t longest = 0;
  for (const Stretch& stretch : stretches) {
    longest = std::max<size_t>(longest, stretch.end - stretch.begin);
  }
  std::vector<Tally> tallies(std::min<size_t>(threads, stretches.size()));
  std::atomic<size_t> next = 0;
  run_threads(static_cast<int>(tallies.size()), [&](int thread) {
    std::vector<uint32_t> words(longest), noise((longest + kNoiseSpacing) * job.negatives);
    std::vector<int32_t> noise_places(job.negatives);
    std::vector<Window> windows(longest);
    std::vector<CacheLine> rows(2 * job.stride / 16);
    const Word2VecScratch scratch = {words.data(), windows.data(), noise.data(),
                                     noise_places.data(), reinterpret_cast<float*>(rows.data())};
    for (size_t i = next++; i < stretches.size(); i = next++) {
      kernels.word2vec(job, stretches[i], scratch, tallies[thread]);
    }
  });
  Tally total = {};
  for (const Tally& tally : tallies) {
    total.loss += tally.loss;
    total.predictions += tally.predictions;
  }
  return total;
}

}  // namespace vsm
