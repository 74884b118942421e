// A warp takes one example and its own few units, from their scores to all the gradients.
#include "cuda/nn/output_tile.cuh"
#include "nn/losses.h"

namespace vsm::cuda {
namespace {

constexpr int kUnitsAtOnce = 8;  // Their rows are fetched together, and their sums share shuffles.

template <bool IsAligned>
struct Decisions {
  const nn::LogisticOutput& job;
  nn::Bag bag;
  int64_t example;

  VSM_DEVICE float* scores() const { return job.scores + example * job.width; }

  VSM_DEVICE void score() const {
    for (int first = 0; first < bag.size; first += kUnitsAtOnce) {
      float sums[kUnitsAtOnce] = {};
      for (int start = 0; start < job.dim; start += kWarpFloats) {
        const auto piece = piece_from(start);
        const float4 hidden = piece.load(job.hidden + example * job.dim);
        VSM_UNROLL for (int j = 0; j < kUnitsAtOnce; ++j) {
          sums[j] = add_dot(sums[j], hidden, load(piece, first + j));
        }
      }
      const float product = sum_each(sums);
      if (const int j = first + lane(); lane() < kUnitsAtOnce && j < bag.size) {
        scores()[j] = product + job.bias[bag.items[j]] + (job.has_direct ? scores()[j] : 0);
      }
    }
  }

  VSM_DEVICE void learn() const {
    for (int j = lane(); j < bag.size; j += kWarp) {
      atomicAdd(job.bias_gradient + bag.items[j], scores()[j]);
      job.mark(bag.items[j]);
    }
    for (int start = 0; start < job.dim; start += kWarpFloats) {
      const auto piece = piece_from(start);
      const float4 hidden = piece.load(job.hidden + example * job.dim);
      float4 to_hidden = {};
      for (int first = 0; first < bag.size; first += kUnitsAtOnce) {
        float4 rows[kUnitsAtOnce];
        VSM_UNROLL for (int j = 0; j < kUnitsAtOnce; ++j) rows[j] = load(piece, first + j);
        VSM_UNROLL for (int j = 0; j < kUnitsAtOnce; ++j) {
          if (first + j >= bag.size) break;
          const float gradient = scores()[first + j];
          to_hidden = add_scaled(to_hidden, gradient, rows[j]);
          piece.add_atomically(job.table_gradient + bag.items[first + j] * job.dim,
                               scaled(gradient, hidden));
        }
      }
      piece.store(job.to_hidden + example * job.dim, to_hidden);
    }
  }

 private:
  VSM_DEVICE RowPiece<IsAligned> piece_from(int start) const {
    return {start + kPieceFloats * lane(), static_cast<int>(job.dim)};
  }

  VSM_DEVICE float4 load(const RowPiece<IsAligned>& piece, int j) const {
    return j < bag.size ? piece.load(job.table + bag.items[j] * job.dim) : float4{};
  }
};

template <bool IsAligned>
__global__ void __launch_bounds__(kThreadsPerBlock, 2)
    logistic_output(const __grid_constant__ nn::LogisticOutput job) {
  const int64_t example = warp_in_grid();
  if (example >= job.rows) return;
  const nn::Bag bag = job.bags[example];
  const Decisions<IsAligned> decisions = {job, bag, example};
  decisions.score();
  __syncwarp();
  const float* const signs = nn::signs_of(bag, job.bags, job.signs);
  const float loss = nn::logistic_loss_of(decisions.scores(), bag.size, signs, Team<1>());
  if (lane() == 0) job.losses[example] = loss;
  __syncwarp();
  if (job.is_training()) decisions.learn();
}

}  // namespace

template <>
void run_job(const nn::LogisticOutput& job, const Queue& queue) {
  const Grid grid = {groups_of(kWarpsPerBlock, job.rows), kThreadsPerBlock};
  launch(is_aligned(job) ? logistic_output<true> : logistic_output<false>, grid, queue, job);
}

}  // namespace vsm::cuda
