// One launch for each time step, which takes the recurrent product and the cells together.
//
// A step's product is small, so its sums are split as well as its results: a block has a few
// sequences by 32 units, and each of its warps takes a part of every sum. The weights go straight
// from the cache to the one warp that needs them.
#include <algorithm>

#include "cuda/nn/rows.cuh"
#include "nn/lstm.h"

namespace vsm::cuda {
namespace {

constexpr int kChunk = kWarp / 2;  // The terms of a sum that a warp takes at a time.
constexpr int kRowsPerRound = 8;   // When the warps' parts are added up.
constexpr int64_t kEnoughBlocks = 512;

template <int Rows, int Gates>
struct Tile {
  // In floats, for each warp. The padding spreads a chunk's columns over the banks.
  static constexpr int kColumnStride = Rows + 4;
  static constexpr int kShared = std::max(kChunk * kColumnStride, kRowsPerRound * Gates * kWarp);

  float sums[Rows][Gates] = {};
  int64_t first_sequence, unit;

  VSM_DEVICE explicit Tile(int64_t size) {
    const int64_t n_across = (size + kWarp - 1) / kWarp;
    first_sequence = blockIdx.x / n_across * Rows;
    unit = blockIdx.x % n_across * kWarp + lane();
  }

  static VSM_DEVICE int n_warps() { return blockDim.x / kWarp; }
  static VSM_DEVICE float* shared_of(int warp) {
    return reinterpret_cast<float*>(shared_memory) + warp * kShared;
  }

  // Adds this warp's part of left @ right[depth][Gates][size]. `left_row` may give null for zeros.
  template <typename LeftRow>
  VSM_DEVICE void multiply(const LeftRow& left_row, const float* right, int64_t depth,
                           int64_t size) {
    float* const columns = shared_of(warp_in_block());
    const int term = lane() % kChunk, first_row = lane() / kChunk * (Rows / 2);
    const float* rows[Rows / 2];
    VSM_UNROLL for (int y = 0; y < Rows / 2; ++y) rows[y] =
        left_row(first_sequence + first_row + y);
    for (int64_t first = warp_in_block() * kChunk; first < depth; first += n_warps() * kChunk) {
      VSM_UNROLL for (int y = 0; y < Rows / 2; ++y) {
        const bool is_inside = rows[y] && first + term < depth;
        columns[term * kColumnStride + first_row + y] = is_inside ? rows[y][first + term] : 0;
      }
      __syncwarp();
      const float* const factors = right + first * Gates * size + (unit < size ? unit : 0);
      if (first + kChunk <= depth) {
        VSM_UNROLL for (int k = 0; k < kChunk; ++k) add_term(columns, factors, k, size);
      } else {
        for (int k = 0; first + k < depth; ++k) add_term(columns, factors, k, size);
      }
      __syncwarp();
    }
  }

  // Adds up the warps' parts, and calls finish(sequence, totals) for each sequence and unit.
  template <typename Finish>
  VSM_DEVICE void finish(int64_t n_sequences, int64_t size, const Finish& finish) const {
    VSM_UNROLL for (int first = 0; first < Rows; first += kRowsPerRound) {
      if (first) __syncthreads();
      VSM_UNROLL for (int y = 0; y < kRowsPerRound; ++y) {
        VSM_UNROLL for (int gate = 0; gate < Gates; ++gate) {
          shared_of(warp_in_block())[(y * Gates + gate) * kWarp + lane()] = sums[first + y][gate];
        }
      }
      __syncthreads();
      for (int y = warp_in_block(); y < kRowsPerRound; y += n_warps()) {
        float totals[Gates] = {};
        for (int warp = 0; warp < n_warps(); ++warp) {
          VSM_UNROLL for (int gate = 0; gate < Gates; ++gate) {
            totals[gate] += shared_of(warp)[(y * Gates + gate) * kWarp + lane()];
          }
        }
        const int64_t sequence = first_sequence + first + y;
        if (sequence < n_sequences && unit < size) finish(sequence, totals);
      }
    }
  }

 private:
  VSM_DEVICE void add_term(const float* columns, const float* factors, int k, int64_t size) {
    float weights[Gates];
    VSM_UNROLL for (int gate = 0; gate < Gates; ++gate) {
      weights[gate] = __ldg(factors + (k * Gates + gate) * size);
    }
    VSM_UNROLL for (int y = 0; y < Rows; y += 4) {
      const float4 left = *reinterpret_cast<const float4*>(columns + k * kColumnStride + y);
      VSM_UNROLL for (int gate = 0; gate < Gates; ++gate) {
        sums[y][gate] += left.x * weights[gate];
        sums[y + 1][gate] += left.y * weights[gate];
        sums[y + 2][gate] += left.z * weights[gate];
        sums[y + 3][gate] += left.w * weights[gate];
      }
    }
  }
};

template <int Rows>
__global__ void __launch_bounds__(kThreadsPerBlock, 1)
    lstm_forward_step(const __grid_constant__ nn::LstmForward job, int64_t step) {
  Tile<Rows, 4> tile(job.size);
  const int64_t first_row = step * job.n_sequences;
  const auto previous = [&](int64_t sequence) {
    const bool is_inside = sequence < job.n_sequences;
    return is_inside ? job.row_before(first_row + sequence, job.first_state, job.states) : nullptr;
  };
  tile.multiply(previous, job.weights, job.size, job.size);
  tile.finish(job.n_sequences, job.size, [&](int64_t sequence, const float (&totals)[4]) {
    const int64_t row = first_row + sequence;
    const Place at = {tile.unit};
    const float* const before = previous(sequence);
    at.store(job.previous_states + row * job.size, before ? at.load(before) : 0);
    job.cell(row, Team<1>(), at, [&](int gate) {
      return totals[gate] + at.load(job.gates + (4 * row + gate) * job.size);
    });
  });
}

template <int Rows>
__global__ void __launch_bounds__(kThreadsPerBlock, 1)
    lstm_backward_step(const __grid_constant__ nn::LstmBackward job, int64_t step) {
  Tile<Rows, 1> tile(job.size);
  const int64_t first_row = step * job.n_sequences, depth = 4 * job.size;
  const auto next = [&](int64_t sequence) -> const float* {
    const int64_t row = first_row + job.n_sequences + sequence;
    return sequence < job.n_sequences ? job.gates + row * depth : nullptr;
  };
  if (step + 1 < job.n_steps) tile.multiply(next, job.transposed, depth, job.size);
  tile.finish(job.n_sequences, job.size, [&](int64_t sequence, const float (&totals)[1]) {
    job.cell(first_row + sequence, sequence, Team<1>(), Place{tile.unit}, totals[0]);
  });
}

// A block takes a square of 32 by 32, so that both reads and writes are of whole lines.
__global__ void __launch_bounds__(kThreadsPerBlock)
    transpose(const float* matrix, int64_t rows, int64_t columns, float* transposed) {
  float* const square = reinterpret_cast<float*>(shared_memory);
  const int64_t n_across = (columns + kWarp - 1) / kWarp;
  const int64_t row = blockIdx.x / n_across * kWarp, column = blockIdx.x % n_across * kWarp;
  for (int y = warp_in_block(); y < kWarp; y += kWarpsPerBlock) {
    if (row + y < rows && column + lane() < columns) {
      square[y * (kWarp + 1) + lane()] = matrix[(row + y) * columns + column + lane()];
    }
  }
  __syncthreads();
  for (int x = warp_in_block(); x < kWarp; x += kWarpsPerBlock) {
    if (row + lane() < rows && column + x < columns) {
      transposed[(column + x) * rows + row + lane()] = square[lane() * (kWarp + 1) + x];
    }
  }
}

template <int Rows, int Gates>
Grid grid_for(const nn::LstmJob& job) {
  const int64_t depth = 4 / Gates * job.size;
  const int warps = std::clamp<int64_t>(groups_of(kChunk, depth), 1, kWarpsPerBlock);
  return {groups_of(Rows, job.n_sequences) * groups_of(kWarp, job.size), warps * kWarp,
          warps * Tile<Rows, Gates>::kShared * sizeof(float)};
}

// Taller tiles read the weights half as often, but there must be enough to fill a card.
bool takes_tall_tiles(const nn::LstmJob& job) {
  return groups_of(8, job.n_sequences) * groups_of(kWarp, job.size) >= kEnoughBlocks;
}

}  // namespace

template <>
void run_job(const nn::LstmForward& job, const Queue& queue) {
  const bool is_tall = takes_tall_tiles(job);
  const Grid grid = is_tall ? grid_for<16, 4>(job) : grid_for<8, 4>(job);
  for (int64_t step = 0; step < job.n_steps; ++step) {
    launch(is_tall ? lstm_forward_step<16> : lstm_forward_step<8>, grid, queue, job, step);
  }
}

template <>
void run_job(const nn::LstmBackward& job, const Queue& queue) {
  const int64_t n_squares = groups_of(kWarp, job.size) * groups_of(kWarp, 4 * job.size);
  launch(transpose, {n_squares, kThreadsPerBlock, kWarp * (kWarp + 1) * sizeof(float)}, queue,
         job.weights, job.size, 4 * job.size, job.transposed);
  const bool is_tall = takes_tall_tiles(job);
  const Grid grid = is_tall ? grid_for<16, 1>(job) : grid_for<8, 1>(job);
  for (int64_t step = job.n_steps - 1; step >= 0; --step) {
    launch(is_tall ? lstm_backward_step<16> : lstm_backward_step<8>, grid, queue, job, step);
  }
}

}  // namespace vsm::cuda
