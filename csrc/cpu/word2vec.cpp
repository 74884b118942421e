#include "cpu/word2vec.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "cpu/threads.h"
#include "cpu/word2vec_memory.h"

namespace vsm {
namespace {

// Every word passes the top of the tree, so cores that shared it would do little but hand it to
// each other. Each thread trains its own copy of these nodes, and the copies are then averaged.
constexpr uint32_t kOwnNodes = 255;

// Trains on stretches until none is left.
Tally work(const Word2VecJob& job, std::span<const Stretch> stretches, const Kernels& kernels,
           std::atomic<size_t>& next, float* own_nodes, uint32_t n_own_nodes) {
  Word2VecMemory memory(job, stretches);
  Word2VecScratch scratch = memory.scratch();
  scratch.own_nodes = own_nodes, scratch.n_own_nodes = n_own_nodes;
  Tally tally = {};
  for (size_t i = next++; i < stretches.size(); i = next++) {
    kernels.word2vec(job, stretches[i], scratch, tally);
  }
  return tally;
}

}  // namespace

Tally train_word2vec(const Word2VecJob& job, std::span<const Stretch> stretches,
                     const Kernels& kernels, int threads) {
  threads = static_cast<int>(std::min<size_t>(threads, stretches.size()));
  const bool copies_nodes = job.loss == Loss::kHierarchicalSoftmax && threads > 1;
  const uint32_t n_own_nodes = copies_nodes ? std::min(kOwnNodes, job.n_words / 16) : 0;
  const size_t own_floats = size_t{n_own_nodes} * job.stride;
  std::vector<AlignedFloats> copies(threads, AlignedFloats(own_floats));
  std::vector<Tally> tallies(threads);
  std::atomic<size_t> next = 0;
  run_threads(threads, [&](int thread) {
    std::copy_n(job.output, own_floats, copies[thread].data());
    tallies[thread] = work(job, stretches, kernels, next, copies[thread].data(), n_own_nodes);
  });

  Tally total = {};
  for (const Tally& tally : tallies) {
    total.loss += tally.loss;
    total.predictions += tally.predictions;
  }
  if (total.predictions == 0) return total;
  std::fill_n(job.output, own_floats, 0.0f);
  for (int thread = 0; thread < threads; ++thread) {
    const float share = static_cast<float>(tallies[thread].predictions / total.predictions);
    for (size_t i = 0; i < own_floats; ++i) job.output[i] += share * copies[thread].data()[i];
  }
  return total;
}

}  // namespace vsm
