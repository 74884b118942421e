// Wide, row-wise convolution of a batch of sentences that lie end to end, with no padding.
//
//   inputs[token][input map][row]     filters[tap][input map][output map][row]
//   outputs[t + tap][o][row] += inputs[t][i][row] * filters[tap][i][o][row]
//
// Each sentence has width - 1 more outputs than tokens. Folding needs no kernel: adding one half of
// the rows to the other is the same as reading the halves as two input maps.
#pragma once

#include "nn/job.h"

namespace vsm::nn {

// Each row of a job is a tile of sums, which fills AVX2's registers.
constexpr int kTileHeight = 4, kTileWidth = 3;

VSM_PORTABLE int64_t tiles_in(int64_t size, int tile) { return (size + tile - 1) / tile; }

// Consecutive indices. Past the end the last is repeated, so a tile at an edge is still whole.
template <int Count>
struct Run {
  int64_t first, end;

  VSM_BODY Run(int64_t tile, int64_t size) : first(tile * Count), end(size) {}
  VSM_BODY bool has(int k) const { return first + k < end; }
  VSM_BODY int64_t operator[](int k) const { return has(k) ? first + k : end - 1; }
};

template <typename Value>
struct Tile {
  Value sums[kTileHeight][kTileWidth] = {};

  // sums[y][x] += down(y) * across(x)
  template <typename Down, typename Across>
  VSM_BODY void add(const Down& down, const Across& across) {
    Value columns[kTileWidth];
    VSM_UNROLL for (int x = 0; x < kTileWidth; ++x) columns[x] = across(x);
    VSM_UNROLL for (int y = 0; y < kTileHeight; ++y) {
      const Value factor = down(y);
      VSM_UNROLL for (int x = 0; x < kTileWidth; ++x) sums[y][x] += factor * columns[x];
    }
  }

  template <typename Put>
  VSM_BODY void put(const Run<kTileHeight>& ys, const Run<kTileWidth>& xs, const Put& put) const {
    VSM_UNROLL for (int y = 0; y < kTileHeight; ++y) {
      VSM_UNROLL for (int x = 0; x < kTileWidth; ++x) {
        if (ys.has(y) && xs.has(x)) put(ys.first + y, xs.first + x, sums[y][x]);
      }
    }
  }
};

struct ConvolutionJob : Job {
  int64_t width, input_maps, output_maps, dim;

  VSM_BODY int64_t filter(int64_t tap, int64_t input_map, int64_t output_map) const {
    return ((tap * input_maps + input_map) * output_maps + output_map) * dim;
  }
};

// A tile is some outputs by some output maps.
struct Convolve : ConvolutionJob {
  int64_t n_outputs;
  const int32_t* sentences;  // Of each output.
  const int64_t* offsets;    // Where each sentence's tokens start, and where the last ends.
  const float *filters, *inputs;
  const float* zeros;  // A token's worth, which stands in beyond a sentence's ends.
  float* outputs;

  template <typename Team>
  VSM_BODY void run(int64_t number, const Team& team) const {
    const int64_t n_across = tiles_in(output_maps, kTileWidth);
    const Run<kTileHeight> places(number / n_across, n_outputs);
    const Run<kTileWidth> maps(number % n_across, output_maps);
    team.each(dim, [&](auto at) {
      Tile<typename Team::Value> tile;
      for (int64_t tap = 0; tap < width; ++tap) {
        const float* tokens[kTileHeight];
        bool has_token = false;
        VSM_UNROLL for (int y = 0; y < kTileHeight; ++y) {
          const int64_t sentence = sentences[places[y]];
          const int64_t token = places[y] - sentence * (width - 1) - tap;
          const bool is_inside = (token >= offsets[sentence]) & (token < offsets[sentence + 1]);
          tokens[y] = is_inside ? inputs + token * input_maps * dim : zeros;
          has_token |= is_inside;
        }
        for (int64_t i = 0; has_token && i < input_maps; ++i) {
          tile.add([&](int y) { return at.load(tokens[y] + i * dim); },
                   [&](int x) { return at.load(filters + filter(tap, i, maps[x])); });
        }
      }
      tile.put(places, maps, [&](int64_t place, int64_t map, auto sum) {
        at.store(outputs + (place * output_maps + map) * dim, sum);
      });
    });
  }
};

// Every tap of a token lands on an output, so the backward passes meet no sentence's ends.
struct ConvolutionBackward : ConvolutionJob {
  int64_t n_tokens;
  const int32_t* sentences;  // Of each token.
  const float* from_outputs;

  VSM_BODY const float* first_output_of(int64_t token) const {
    return from_outputs + (token + sentences[token] * (width - 1)) * output_maps * dim;
  }
};

// Writes the inputs' gradient. A tile is some tokens by some input maps.
struct ConvolveToInputs : ConvolutionBackward {
  const float* filters;
  float* to_inputs;

  template <typename Team>
  VSM_BODY void run(int64_t number, const Team& team) const {
    const int64_t n_across = tiles_in(input_maps, kTileWidth);
    const Run<kTileHeight> tokens(number / n_across, n_tokens);
    const Run<kTileWidth> maps(number % n_across, input_maps);
    const float* from[kTileHeight];
    VSM_UNROLL for (int y = 0; y < kTileHeight; ++y) from[y] = first_output_of(tokens[y]);
    team.each(dim, [&](auto at) {
      Tile<typename Team::Value> tile;
      for (int64_t tap = 0; tap < width; ++tap) {
        for (int64_t o = 0; o < output_maps; ++o) {
          tile.add([&](int y) { return at.load(from[y] + (tap * output_maps + o) * dim); },
                   [&](int x) { return at.load(filters + filter(tap, maps[x], o)); });
        }
      }
      tile.put(tokens, maps, [&](int64_t token, int64_t map, auto sum) {
        at.store(to_inputs + (token * input_maps + map) * dim, sum);
      });
    });
  }
};

// Adds to the filters' gradient. A tile is some pairs of a tap and an output map, which lie in a
// row among the outputs, by some input maps.
struct ConvolveToFilters : ConvolutionBackward {
  const float* inputs;
  float* to_filters;

  template <typename Team>
  VSM_BODY void run(int64_t number, const Team& team) const {
    const int64_t n_across = tiles_in(input_maps, kTileWidth);
    const Run<kTileHeight> pairs(number / n_across, width * output_maps);
    const Run<kTileWidth> maps(number % n_across, input_maps);
    team.each(dim, [&](auto at) {
      Tile<typename Team::Value> tile;
      for (int64_t token = 0; token < n_tokens; ++token) {
        const float* const from = first_output_of(token);
        tile.add([&](int y) { return at.load(from + pairs[y] * dim); },
                 [&](int x) { return at.load(inputs + (token * input_maps + maps[x]) * dim); });
      }
      tile.put(pairs, maps, [&](int64_t pair, int64_t map, auto sum) {
        float* const row = to_filters + filter(pair / output_maps, map, pair % output_maps);
        at.store(row, at.load(row) + sum);
      });
    });
  }
};

}  // namespace vsm::nn
