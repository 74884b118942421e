// The output layers whose examples share units: see output_tile.cuh.
#include <algorithm>

#include "cuda/nn/output_tile.cuh"
#include "nn/losses.h"

namespace vsm::cuda {
namespace {

constexpr int kSpan = kThreadsPerBlock * kWarp;  // Examples among which a block looks for its own.

struct GroupedMemory {
  TileMemory tile;
  unsigned chose[kThreadsPerBlock];  // A bit for each example of the span that chose the bag.
};
static_assert(sizeof(GroupedMemory) <= kMostSharedBytes);

// It suits a few thousand units at most. Python leaves a whole vocabulary's products to cuBLAS.
template <bool IsAligned>
__global__ void __launch_bounds__(kThreadsPerBlock, 2)
    softmax_output(const __grid_constant__ nn::SoftmaxOutput job) {
  const int64_t first = int64_t{blockIdx.x} * kTileExamples;
  if (threadIdx.x < kTileExamples)
    shared_at<TileMemory>(0).examples[threadIdx.x] = first + threadIdx.x;
  __syncthreads();
  const int size = min(int64_t{kTileExamples}, job.rows - first);
  const OutputTile<IsAligned> tile = {job, {nullptr, static_cast<int32_t>(job.n_units)}, size};
  tile.run(false, [&](int64_t example, float* row) {
    return nn::softmax_loss_of(row, job.n_units, nullptr, job.targets[example], Team<1>());
  });
}

VSM_DEVICE float loss_of(const nn::ClassOutput& job, int64_t example, float* row, int size) {
  return nn::softmax_loss_of(row, size, nullptr, job.places[job.targets[example]], Team<1>());
}

VSM_DEVICE float loss_of(const nn::NoiseOutput&, int64_t, float* row, int size) {
  return nn::logistic_loss_of(row, size, nullptr, Team<1>());
}

// Each bag has `n_turns` blocks for each span. They all find the examples that chose it, which
// saves a sort, and take the tiles in turn.
template <typename Job, bool IsAligned>
__global__ void __launch_bounds__(kThreadsPerBlock, 2)
    grouped_output(const __grid_constant__ Job job, int n_turns) {
  GroupedMemory& shared = shared_at<GroupedMemory>(0);
  const unsigned n_bags = job.n_bags;
  const int32_t number = blockIdx.x % n_bags;
  const int turn = blockIdx.x / n_bags % n_turns;
  const int64_t span_start = int64_t{blockIdx.x / n_bags / n_turns} * kSpan;
  const int span_size = min(int64_t{kSpan}, job.rows - span_start);
  const int n_words = (span_size + kWarp - 1) / kWarp;
  for (int word = warp_in_block(); word < n_words; word += kWarpsPerBlock) {
    const int i = word * kWarp + lane();
    const unsigned bits =
        __ballot_sync(kAllLanes, i < span_size && job.bags.chosen[span_start + i] == number);
    if (lane() == 0) shared.chose[word] = bits;
  }
  __syncthreads();

  const int own_word = threadIdx.x;
  int n_before = 0, n_examples = 0;
  for (int word = 0; word < n_words; ++word) {
    if (word == own_word) n_before = n_examples;
    n_examples += __popc(shared.chose[word]);
  }
  for (int first = turn * kTileExamples; first < n_examples; first += n_turns * kTileExamples) {
    int place = n_before - first;
    for (unsigned bits = own_word < n_words ? shared.chose[own_word] : 0;
         bits && place < kTileExamples; bits &= bits - 1, ++place) {
      if (place < 0) continue;
      shared.tile.examples[place] = span_start + own_word * kWarp + nn::lowest_bit(bits);
    }
    __syncthreads();
    const nn::Bag bag = job.bags[shared.tile.examples[0]];
    const OutputTile<IsAligned> tile = {job, bag, min(kTileExamples, n_examples - first)};
    tile.run(true,
             [&](int64_t example, float* row) { return loss_of(job, example, row, bag.size); });
    __syncthreads();
  }
}

// `blocks_per_tile` above 1 allows for bags that are chosen more often than others.
template <typename Job>
void run_grouped(const Job& job, int blocks_per_tile, const Queue& queue) {
  if (job.rows == 0) return;
  const int64_t n_tiles = groups_of(kTileExamples, std::min<int64_t>(job.rows, kSpan));
  const int n_turns = std::min(n_tiles, groups_of(job.n_bags, blocks_per_tile * n_tiles));
  const Grid grid = {groups_of(kSpan, job.rows) * n_turns * job.n_bags, kThreadsPerBlock,
                     sizeof(GroupedMemory)};
  launch(is_aligned(job) ? grouped_output<Job, true> : grouped_output<Job, false>, grid, queue, job,
         n_turns);
}

}  // namespace

template <>
void run_job(const nn::SoftmaxOutput& job, const Queue& queue) {
  const Grid grid = {groups_of(kTileExamples, job.rows), kThreadsPerBlock, sizeof(TileMemory)};
  launch(is_aligned(job) ? softmax_output<true> : softmax_output<false>, grid, queue, job);
}

template <>
void run_job(const nn::ClassOutput& job, const Queue& queue) {
  run_grouped(job, 2, queue);
}

template <>
void run_job(const nn::NoiseOutput& job, const Queue& queue) {
  run_grouped(job, 1, queue);
}

}  // namespace vsm::cuda
