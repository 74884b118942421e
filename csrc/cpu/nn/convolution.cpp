// A row-wise convolution and each of its gradients is a matrix product whose elements are vectors,
// with a lane for each row of a map.
#include "nn/convolution.h"

#include "cpu/nn/tasks.h"

namespace vsm::VSM_LEVEL {
namespace {

// A tile of sums fills three quarters of the registers.
constexpr int kTileRows = 6, kTileColumns = kRegisters / 8;
constexpr int64_t kBlockRows = 32 * kTileRows;  // Of a batch, which stay in the cache together.

// For y below `rows`, and x from `column` on, calls put(y, x, the sum over k below `depth` of
// left(y, k) * right[k][x - column]). Terms are added in order, so tiles do not change a bit.
template <int Columns, typename Left, typename Put>
VSM_OUTLINED void multiply_panel(int64_t rows, int64_t depth, int64_t column, const Left left,
                                 const Floats* right, const Put put) {
  for (int64_t first = 0; first < rows; first += kTileRows) {
    const float* starts[kTileRows];
    Floats sums[kTileRows][Columns] = {};
    VSM_UNROLL for (int y = 0; y < kTileRows; ++y) {
      starts[y] = left.row(least_of(first + y, rows - 1));  // A spare row repeats the last.
    }
    for (int64_t k = 0; k < depth; ++k) {
      Floats factors[Columns];
      VSM_UNROLL for (int x = 0; x < Columns; ++x) {
        factors[x] = load_once(reinterpret_cast<const float*>(right + k * Columns + x));
      }
      const int64_t term = left.term(k);
      VSM_UNROLL for (int y = 0; y < kTileRows; ++y) {
        const Floats factor = left.at.load(starts[y] + term);
        VSM_UNROLL for (int x = 0; x < Columns; ++x) sums[y][x] += factor * factors[x];
      }
    }
    VSM_UNROLL for (int y = 0; y < kTileRows; ++y) {
      if (first + y >= rows) break;
      const auto put_in_row = put(first + y);
      VSM_UNROLL for (int x = 0; x < Columns; ++x) put_in_row(column + x, sums[y][x]);
    }
  }
}

// Element (y, k) is at.load(row(y) + term(k)).
template <typename At, typename Row, typename Term>
struct LeftFactor {
  At at;
  Row row;
  Term term;
};
template <typename At, typename Row, typename Term>
LeftFactor(At, Row, Term) -> LeftFactor<At, Row, Term>;

// Element (k, x) is at.load(data + outer * outer_stride + inner * inner_stride + x *
// column_stride), for k = outer * n_inner + inner.
struct RightFactor {
  const float* data;
  int64_t n_outer, outer_stride, n_inner, inner_stride, columns, column_stride;
};

// Takes the right-hand factor's columns from `column` on, a panel at a time. put(y) gives a
// function that takes x and the sum.
template <int Columns = kTileColumns, typename At, typename Left, typename Put>
VSM_INLINE void multiply(int64_t rows, const Left& left, At at, const RightFactor& right,
                         const Put& put, int64_t column = 0) {
  const int64_t depth = right.n_outer * right.n_inner;
  for (; column + Columns <= right.columns; column += Columns) {
    const Scratch panel(depth * Columns * kLanes);
    float* to = panel.floats;
    for (int64_t outer = 0; outer < right.n_outer; ++outer) {
      const float* from = right.data + outer * right.outer_stride + column * right.column_stride;
      for (int64_t inner = 0; inner < right.n_inner; ++inner, from += right.inner_stride) {
        VSM_UNROLL for (int x = 0; x < Columns; ++x, to += kLanes) {
          store(to, at.load(from + x * right.column_stride));
        }
      }
    }
    multiply_panel<Columns>(rows, depth, column, left, reinterpret_cast<Floats*>(panel.floats),
                            put);
  }
  if constexpr (Columns > 1) multiply<Columns - 1>(rows, left, at, right, put, column);
}

// Calls body(first, count) for even parts of `rows`, of at most `most_rows`.
template <typename Body>
void in_blocks(const nn::ConvolutionJob& job, int64_t rows, int64_t most_rows, int most_threads,
               const Body& body) {
  constexpr int64_t kMultiplicationsPerRead = 6;
  const int64_t work = job.n_tokens * job.filter(job.width, 0, 0) / kMultiplicationsPerRead;
  const int threads = threads_for(work, most_threads);
  const int64_t n_tiles = groups_of(kTileRows, rows);
  const int64_t n_tasks = least_of(n_tiles, threads * groups_of(most_rows * threads, rows));
  in_parallel(n_tasks, work, threads, [&](int64_t task) {
    const int64_t first = n_tiles * task / n_tasks * kTileRows;
    body(first, least_of(rows, n_tiles * (task + 1) / n_tasks * kTileRows) - first);
  });
}

// Where the first output of each of `count` tokens starts, in floats.
void find_first_outputs(const nn::ConvolutionJob& job, int64_t first, int64_t count,
                        int64_t* starts) {
  int64_t sentence = job.sentences.of_row(first);
  for (int64_t token = first; token < first + count; ++token) {
    while (token >= job.sentences.offsets[sentence + 1]) ++sentence;
    starts[token - first] = (token + sentence * (job.width - 1)) * job.output_maps * job.dim;
  }
}

// The inputs in the outputs' rows `first` to `end`: each sentence's tokens, and then zeros.
template <typename At>
VSM_INLINE void pad_inputs(const nn::Convolve& job, At at, int64_t first, int64_t end, float* to) {
  const int64_t extra = job.width - 1, maps = job.input_maps, dim = job.dim;
  int64_t sentence = job.sentences.of_row(most_of(first, 0), extra);
  for (int64_t row = first; row < end; ++row) {
    while (row >= job.sentences.offsets[sentence + 1] + (sentence + 1) * extra) ++sentence;
    const int64_t token = row - sentence * extra;
    const bool is_token = row >= 0 && token < job.sentences.offsets[sentence + 1];
    for (int64_t i = 0; i < maps; ++i, to += kLanes) {
      store(to, is_token ? at.load(job.inputs + (token * maps + i) * dim) : Floats{});
    }
  }
}

}  // namespace

// Outputs by output maps. The terms are the inputs of a window, which meet the taps in reverse.
template <>
void run_job(const nn::Convolve& job, int threads) {
  const int64_t dim = job.dim, channels = job.output_maps * dim, step = job.input_maps * kLanes;
  const RightFactor filters = {job.filters + job.filter(job.width - 1, 0, 0),
                               job.width,
                               -job.filter(1, 0, 0),
                               job.input_maps,
                               channels,
                               job.output_maps,
                               dim};
  in_blocks(job, job.n_outputs(), kBlockRows, threads, [&](int64_t first, int64_t count) {
    const Scratch padded((count + job.width - 1) * step);
    const LeftFactor windows = {Piece<true>{0, kLanes},
                                [=, rows = padded.floats](int64_t y) { return rows + y * step; },
                                [](int64_t k) { return k * kLanes; }};
    float* const outputs = job.outputs + first * channels;
    Team::each(dim, [&](auto at) {
      pad_inputs(job, at, first - (job.width - 1), first + count, padded.floats);
      multiply(count, windows, at, filters, [=](int64_t y) {
        return [=](int64_t map, Floats sum) { at.store(outputs + y * channels + map * dim, sum); };
      });
    });
  });
}

// Tokens by input maps. The terms are pairs of a tap and an output map, which lie in a row.
template <>
void run_job(const nn::ConvolveToInputs& job, int threads) {
  const int64_t dim = job.dim, channels = job.input_maps * dim;
  const RightFactor filters = {job.filters, job.width,      job.filter(1, 0, 0), job.output_maps,
                               dim,         job.input_maps, job.filter(0, 1, 0)};
  in_blocks(job, job.n_tokens, kBlockRows, threads, [&](int64_t first, int64_t count) {
    int64_t starts[kBlockRows];
    find_first_outputs(job, first, count, starts);
    float* const to_inputs = job.to_inputs + first * channels;
    Team::each(dim, [&](auto at) {
      const LeftFactor gradient = {at, [&](int64_t y) { return job.from_outputs + starts[y]; },
                                   [=](int64_t k) { return k * dim; }};
      multiply(count, gradient, at, filters, [=](int64_t y) {
        return
            [=](int64_t map, Floats sum) { at.store(to_inputs + y * channels + map * dim, sum); };
      });
    });
  });
}

// Those pairs by input maps. The terms are tokens, in blocks that do not depend on the threads.
template <>
void run_job(const nn::ConvolveToFilters& job, int threads) {
  const int64_t dim = job.dim, channels = job.input_maps * dim, map_stride = job.filter(0, 1, 0);
  const int64_t n_pairs = job.width * job.output_maps;
  in_blocks(job, n_pairs, n_pairs, threads, [&](int64_t first, int64_t count) {
    for (int64_t token = 0; token < job.n_tokens; token += kBlockRows) {
      const int64_t n_tokens = least_of(kBlockRows, job.n_tokens - token);
      int64_t starts[kBlockRows];
      find_first_outputs(job, token, n_tokens, starts);
      const RightFactor inputs = {
          job.inputs + token * channels, 1, 0, n_tokens, channels, job.input_maps, dim};
      Team::each(dim, [&](auto at) {
        const LeftFactor gradient = {
            at, [&](int64_t y) { return job.from_outputs + (first + y) * dim; },
            [&](int64_t k) { return starts[k]; }};
        multiply(count, gradient, at, inputs, [&](int64_t y) {
          const int64_t tap = (first + y) / job.output_maps;
          float* const row = job.to_filters + job.filter(tap, 0, (first + y) % job.output_maps);
          return [=](int64_t map, Floats sum) { at.add(row + map * map_stride, sum); };
        });
      });
    }
  });
}

template <>
void run_job(const nn::SumTaps& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::SpreadTaps& job, int threads) {
  run_by_rows(job, threads);
}

}  // namespace vsm::VSM_LEVEL
