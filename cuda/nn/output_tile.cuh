// A block takes eight examples that have the same units, from their scores to all the gradients.
//
// The warps share out the units, and a warp's lanes share out a row. So a unit's row is read twice
// and added to once for all eight. For the losses, each warp takes one example.
#pragma once

#include "cuda/nn/row_piece.cuh"
#include "cuda/nn/rows.cuh"
#include "nn/outputs.h"

namespace vsm::cuda {

constexpr int kTileExamples = kWarpsPerBlock;

struct TileMemory {
  float4 to_hidden[kWarpsPerBlock][kTileExamples][kWarp];  // Each warp's part of the sum.
  float gradients[kThreadsPerBlock][kTileExamples];        // Of the scores of `units`.
  int32_t units[kThreadsPerBlock];
  int32_t examples[kTileExamples];
};

// The first `size` of TileMemory's examples must be set, and visible to the block. A bag without
// items is all the units.
template <bool IsAligned>
struct OutputTile {
  const nn::OutputJob& job;
  nn::Bag bag;
  int size;

  // `loss_of(example, row)` is called by a whole warp. With `adds`, the results are added to.
  template <typename LossOf>
  VSM_DEVICE void run(bool adds, const LossOf& loss_of) const {
    score();
    __syncthreads();
    if (warp_in_block() < size) {
      const int64_t own = example(warp_in_block());
      const float loss = loss_of(own, job.scores + own * job.width);
      if (lane() == 0) job.losses[own] = adds ? job.losses[own] + loss : loss;
    }
    if (!job.is_training()) return;
    for (int start = 0; start == 0 || start < job.dim; start += kWarpFloats) learn(start, adds);
  }

 private:
  static VSM_DEVICE TileMemory& memory() { return shared_at<TileMemory>(0); }

  // A spare example or unit repeats the last.
  VSM_DEVICE int64_t example(int i) const { return memory().examples[min(i, size - 1)]; }
  VSM_DEVICE int64_t unit(int j) const {
    j = min(j, bag.size - 1);
    return bag.items ? bag.items[j] : j;
  }

  VSM_DEVICE RowPiece<IsAligned> piece_from(int start) const {
    return {start + kPieceFloats * lane(), static_cast<int>(job.dim)};
  }

  VSM_DEVICE void score() const {
    constexpr int kUnits = kWarp / kTileExamples;  // Each lane ends with one score.
    for (int first = warp_in_block() * kUnits; first < bag.size; first += kWarpsPerBlock * kUnits) {
      float sums[kWarp] = {};
      for (int start = 0; start < job.dim; start += kWarpFloats) {
        const auto piece = piece_from(start);
        float4 rows[kUnits];
        VSM_UNROLL for (int j = 0; j < kUnits; ++j) {
          rows[j] = piece.load(job.table + unit(first + j) * job.dim);
        }
        VSM_UNROLL for (int i = 0; i < kTileExamples; ++i) {
          const float4 hidden = piece.load(job.hidden + example(i) * job.dim);
          VSM_UNROLL for (int j = 0; j < kUnits; ++j) {
            sums[i * kUnits + j] = add_dot(sums[i * kUnits + j], hidden, rows[j]);
          }
        }
      }
      const float product = sum_each(sums);
      const int i = lane() / kUnits, j = first + lane() % kUnits;
      if (i < size && j < bag.size) {
        float& score = job.scores[example(i) * job.width + j];
        score = product + job.bias[unit(j)] + (job.has_direct ? score : 0);
      }
    }
  }

  // Each thread puts one unit in shared memory.
  VSM_DEVICE void stage_unit(int j, bool learns_bias) const {
    const int64_t own = unit(j);
    float sum = 0;
    VSM_UNROLL for (int i = 0; i < kTileExamples; ++i) {
      const float gradient = i < size ? job.scores[example(i) * job.width + j] : 0;
      memory().gradients[threadIdx.x][i] = gradient;
      sum += gradient;
    }
    memory().units[threadIdx.x] = own;
    if (!learns_bias) return;
    atomicAdd(job.bias_gradient + own, sum);
    job.mark(own);
  }

  // The gradients of the kWarpFloats columns from `start`.
  VSM_DEVICE void learn(int start, bool adds) const {
    TileMemory& shared = memory();
    const auto piece = piece_from(start);
    float4 hidden[kTileExamples], to_hidden[kTileExamples] = {};
    VSM_UNROLL for (int i = 0; i < kTileExamples; ++i) {
      hidden[i] = piece.load(job.hidden + example(i) * job.dim);
    }
    for (int first = 0; first == 0 || first < bag.size; first += kThreadsPerBlock) {
      const int count = min(kThreadsPerBlock, bag.size - first);
      __syncthreads();
      if (static_cast<int>(threadIdx.x) < count) stage_unit(first + threadIdx.x, start == 0);
      __syncthreads();
      const auto row_of = [&](int j) {
        return j < count ? piece.load(job.table + shared.units[j] * job.dim) : float4{};
      };
      float4 next = row_of(warp_in_block());
      for (int j = warp_in_block(); j < count; j += kWarpsPerBlock) {
        const float4 row = next;
        next = row_of(j + kWarpsPerBlock);
        float4 to_row = {};
        VSM_UNROLL for (int i = 0; i < kTileExamples; ++i) {
          to_hidden[i] = add_scaled(to_hidden[i], shared.gradients[j][i], row);
          to_row = add_scaled(to_row, shared.gradients[j][i], hidden[i]);
        }
        piece.add_atomically(job.table_gradient + shared.units[j] * job.dim, to_row);
      }
    }
    VSM_UNROLL for (int i = 0; i < kTileExamples; ++i) {
      shared.to_hidden[warp_in_block()][i][lane()] = to_hidden[i];
    }
    __syncthreads();
    if (warp_in_block() >= size) return;
    float* const out = job.to_hidden + example(warp_in_block()) * job.dim;
    float4 sum = adds ? piece.load(out) : float4{};
    VSM_UNROLL for (int warp = 0; warp < kWarpsPerBlock; ++warp) {
      sum = add_scaled(sum, 1, shared.to_hidden[warp][warp_in_block()][lane()]);
    }
    piece.store(out, sum);
  }
};

inline bool is_aligned(const nn::OutputJob& job) {
  return are_aligned(job.dim, job.hidden, job.table, job.to_hidden, job.table_gradient);
}

}  // namespace vsm::cuda
