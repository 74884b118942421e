// A row-wise convolution and each of its gradients is a matrix product whose elements are the rows
// of a map, multiplied one by one:
//
//   result(y, x) = the sum over k of left(y, k) * right(k, x)
//
// One kernel does all three. A block keeps a tile of the left factor in shared memory, and a thread
// sums four values of y for one x and one piece of the map. The maps are few, so where that would
// leave the card short of warps, the terms are shared out too.
#include <algorithm>

#include "cuda/nn/pieces.cuh"
#include "cuda/nn/rows.cuh"
#include "nn/convolution.h"

namespace vsm::cuda {
namespace {

// left(y, k) is at row(y).start + term(k).left, or is 0 unless first_term <= k < end_term.
// right(k, x) is at term(k).right + x * column_stride. All are counted in floats.
struct Row {
  int64_t start, first_term, end_term;
};

struct Term {
  int64_t left, right;
};

struct Product {
  nn::ConvolutionJob job;
  int64_t rows, depth, columns, column_stride;
  const float *left, *right;
  float* results;

  VSM_DEVICE int64_t first_output_of(int64_t token) const {
    return (token + job.sentences.of_row(token) * (job.width - 1)) * job.output_maps * job.dim;
  }
  VSM_DEVICE int64_t result(int64_t y, int64_t x) const { return (y * columns + x) * job.dim; }
};

// Outputs by output maps. The terms are the inputs of a window, which meet the taps in reverse.
struct Forward : Product {
  static constexpr bool kAdds = false;

  VSM_DEVICE Row row(int64_t y) const {
    const int64_t sentence = job.sentences.of_row(y, job.width - 1);
    const int64_t oldest = y - (sentence + 1) * (job.width - 1);
    return {oldest * job.input_maps * job.dim,
            (job.sentences.offsets[sentence] - oldest) * job.input_maps,
            (job.sentences.offsets[sentence + 1] - oldest) * job.input_maps};
  }
  VSM_DEVICE Term term(int64_t k) const {
    return {k * job.dim, job.filter(job.width - 1 - k / job.input_maps, k % job.input_maps, 0)};
  }
};

// Tokens by input maps. The terms are pairs of a tap and an output map, which lie in a row.
struct ToInputs : Product {
  static constexpr bool kAdds = false;

  VSM_DEVICE Row row(int64_t y) const { return {first_output_of(y), 0, depth}; }
  VSM_DEVICE Term term(int64_t k) const {
    return {k * job.dim, job.filter(k / job.output_maps, 0, k % job.output_maps)};
  }
};

// Those pairs by input maps. The terms are tokens, and several blocks may add to one result.
struct ToFilters : Product {
  static constexpr bool kAdds = true;

  VSM_DEVICE Row row(int64_t y) const { return {y * job.dim, 0, depth}; }
  VSM_DEVICE Term term(int64_t k) const { return {first_output_of(k), k * columns * job.dim}; }
  VSM_DEVICE int64_t result(int64_t y, int64_t x) const {
    return job.filter(y / job.output_maps, x, y % job.output_maps);
  }
};

constexpr int kRowsPerThread = 4, kMostRowGroups = 16, kMostTerms = 128;
constexpr int kTilePieces = 2048;

template <typename Piece>
struct Shared {
  Piece tile[kTilePieces];  // [row][term][piece], and at the end each thread's sums.
  Row rows[kMostRowGroups * kRowsPerThread];
  Term terms[kMostTerms];
};
static_assert(sizeof(Shared<float4>) <= kMostSharedBytes);
static_assert(kTilePieces >= kRowsPerThread * kThreadsPerBlock);

struct Tiling {
  // A block's threads are [slice][row group][column][piece]. Slices take the terms in turn.
  int slices, row_groups, columns, pieces;
  int terms;  // In shared memory at once.
  // The blocks are [part of the terms][tile of rows][tile of columns][tile of pieces].
  int row_tiles, column_tiles, piece_tiles;
  int64_t part_depth;
};

template <typename Piece, typename Problem>
__global__ void __launch_bounds__(kThreadsPerBlock, 2)
    multiply(const __grid_constant__ Problem problem, const __grid_constant__ Tiling tiling) {
  Shared<Piece>& shared = shared_at<Shared<Piece>>(0);
  const int thread = threadIdx.x;
  const int piece = thread % tiling.pieces, loader = thread / tiling.pieces;
  const int n_loaders = kThreadsPerBlock / tiling.pieces;
  const int group = loader / tiling.columns;
  const int slice = group / tiling.row_groups;
  const int own_row = group % tiling.row_groups * kRowsPerThread;
  const int n_rows = tiling.row_groups * kRowsPerThread;

  int block = blockIdx.x;
  const int64_t place =
      int64_t{block % tiling.piece_tiles * tiling.pieces + piece} * kFloatsIn<Piece>;
  block /= tiling.piece_tiles;
  const int x = block % tiling.column_tiles * tiling.columns + loader % tiling.columns;
  block /= tiling.column_tiles;
  const int64_t first_row = int64_t{block % tiling.row_tiles} * n_rows;
  const int64_t first_term = block / tiling.row_tiles * tiling.part_depth;
  const int64_t end_term = min(first_term + tiling.part_depth, problem.depth);
  const bool is_loader = loader < n_loaders && place < problem.job.dim;
  const bool is_worker = slice < tiling.slices && x < problem.columns && is_loader;

  if (thread < n_rows) {
    const int64_t y = first_row + thread;
    shared.rows[thread] = y < problem.rows ? problem.row(y) : Row{};
  }
  Piece sums[kRowsPerThread] = {};
  for (int64_t first = first_term; first < end_term; first += tiling.terms) {
    const int n_terms = min(int64_t{tiling.terms}, end_term - first);
    // The last warps do this, while the first look up the rows.
    if (const int k = kThreadsPerBlock - 1 - thread; k < n_terms) {
      shared.terms[k] = problem.term(first + k);
    }
    __syncthreads();
    for (int i = loader; is_loader && i < n_rows * n_terms; i += n_loaders) {
      const Row row = shared.rows[i / n_terms];
      const int k = i % n_terms;
      Piece value = {};
      if (first + k >= row.first_term && first + k < row.end_term) {
        value = piece_from<Piece>(problem.left + (row.start + shared.terms[k].left + place));
      }
      shared.tile[i * tiling.pieces + piece] = value;
    }
    __syncthreads();
    if (is_worker) {
      const float* const right = problem.right + x * problem.column_stride + place;
      const int row_stride = n_terms * tiling.pieces;
      for (int k = slice; k < n_terms; k += tiling.slices) {
        const Piece factor = piece_from<Piece>(right + shared.terms[k].right);
        const Piece* const left = shared.tile + own_row * row_stride + k * tiling.pieces + piece;
        VSM_UNROLL for (int y = 0; y < kRowsPerThread; ++y) {
          sums[y] = add_product(sums[y], left[y * row_stride], factor);
        }
      }
    }
    __syncthreads();
  }

  const auto put = [&](int y, Piece sum) {
    const int64_t row = first_row + own_row + y;
    if (!is_worker || row >= problem.rows) return;
    auto* const to = reinterpret_cast<Piece*>(problem.results + problem.result(row, x) + place);
    if constexpr (Problem::kAdds) {
      add_atomically(to, sum);
    } else {
      *to = sum;
    }
  };
  if (tiling.slices == 1) {
    VSM_UNROLL for (int y = 0; y < kRowsPerThread; ++y) put(y, sums[y]);
    return;
  }
  VSM_UNROLL for (int y = 0; y < kRowsPerThread; ++y) {
    shared.tile[y * kThreadsPerBlock + thread] = sums[y];
  }
  __syncthreads();
  const int slice_threads = tiling.row_groups * tiling.columns * tiling.pieces;
  for (int y = slice; y < kRowsPerThread; y += tiling.slices) {
    const Piece* const parts = shared.tile + y * kThreadsPerBlock + thread % slice_threads;
    Piece sum = {};
    for (int i = 0; i < tiling.slices; ++i) sum = sum_of(sum, parts[i * slice_threads]);
    put(y, sum);
  }
}

// The size of the fewest even parts of `count` that have at most `most` each.
int even_part(int64_t count, int most) { return groups_of(groups_of(most, count), count); }

template <typename Piece, typename Problem>
void launch_product(const Problem& problem, const Queue& queue) {
  constexpr int kMostPieces = 32 / kFloatsIn<Piece>, kMostThreadsAcross = 64;
  constexpr int64_t kEnoughBlocks = 256, kFewestSliceTerms = 2, kFewestPartTerms = 32;
  const int64_t n_pieces = problem.job.dim / kFloatsIn<Piece>;
  Tiling tiling;
  tiling.pieces = even_part(n_pieces, kMostPieces);
  tiling.columns = even_part(problem.columns, kMostThreadsAcross / tiling.pieces);
  tiling.piece_tiles = groups_of(tiling.pieces, n_pieces);
  tiling.column_tiles = groups_of(tiling.columns, problem.columns);
  const int n_groups = kThreadsPerBlock / (tiling.columns * tiling.pieces);
  int64_t n_blocks;
  for (tiling.slices = 1;; ++tiling.slices) {
    tiling.row_groups = std::min(n_groups / tiling.slices, kMostRowGroups);
    tiling.row_tiles = groups_of(tiling.row_groups * kRowsPerThread, problem.rows);
    n_blocks = int64_t{tiling.row_tiles} * tiling.column_tiles * tiling.piece_tiles;
    if (n_blocks >= kEnoughBlocks || tiling.slices == n_groups) break;
    if (problem.depth < (tiling.slices + 1) * kFewestSliceTerms) break;
  }
  const int tile_rows = tiling.row_groups * kRowsPerThread;
  tiling.terms = std::min(kMostTerms, kTilePieces / (tile_rows * tiling.pieces));
  const int64_t n_parts = Problem::kAdds ? groups_of(n_blocks, kEnoughBlocks) : 1;
  tiling.part_depth = std::max(groups_of(n_parts, problem.depth), kFewestPartTerms);
  n_blocks *= groups_of(tiling.part_depth, problem.depth);
  launch(multiply<Piece, Problem>, {n_blocks, kThreadsPerBlock, sizeof(Shared<Piece>)}, queue,
         problem, tiling);
}

template <typename Problem>
void run_product(const Problem& problem, const Queue& queue) {
  if (problem.rows == 0) return;
  if (has_wide_pieces(problem.job.dim, problem.left, problem.right, problem.results)) {
    return launch_product<float4>(problem, queue);
  }
  launch_product<float>(problem, queue);
}

}  // namespace

template <>
void run_job(const nn::Convolve& job, const Queue& queue) {
  run_product(Forward{{job, job.n_outputs(), job.width * job.input_maps, job.output_maps, job.dim,
                       job.inputs, job.filters, job.outputs}},
              queue);
}

template <>
void run_job(const nn::ConvolveToInputs& job, const Queue& queue) {
  run_product(ToInputs{{job, job.n_tokens, job.width * job.output_maps, job.input_maps,
                        job.output_maps * job.dim, job.from_outputs, job.filters, job.to_inputs}},
              queue);
}

template <>
void run_job(const nn::ConvolveToFilters& job, const Queue& queue) {
  run_product(ToFilters{{job, job.width * job.output_maps, job.n_tokens, job.input_maps, job.dim,
                         job.from_outputs, job.inputs, job.to_filters}},
              queue);
}

template <>
void run_job(const nn::SumTaps& job, const Queue& queue) {
  run_by_rows(job, queue);
}

template <>
void run_job(const nn::SpreadTaps& job, const Queue& queue) {
  run_by_rows(job, queue);
}

}  // namespace vsm::cuda
