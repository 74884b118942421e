// The two ends of a CBOW step: the mean of a window's context, and the change that each row gets.
#pragma once

#include "cpu/row_tiles.h"
#include "cpu/word2vec_examples.h"

namespace vsm::VSM_LEVEL {

// A tile of the mean, the change and a gain must fit in registers together.
constexpr int kCbowTile = kRegisters == 32 ? 8 : 7;

template <int Tile>
VSM_INLINE void context_mean(const Examples& examples, int centre, int64_t column,
                             Floats (&mean)[Tile]) {
  const Window window = examples.windows[centre];
  VSM_UNROLL for (int t = 0; t < Tile; ++t) mean[t] = Floats{};
  int i = window.first;
  do {
    add_to_tile(mean, tile_at(examples.input_rows[i + (i >= centre)], column));
  } while (++i < window.last);
  scale_tile(mean, 1.0f / static_cast<float>(window.last - window.first));
}

template <int Tile>
VSM_INLINE void add_to_context(const Examples& examples, int centre, int64_t column,
                               const Floats (&change)[Tile]) {
  const Window window = examples.windows[centre];
  int i = window.first;
  do {
    const int token = i + (i >= centre);
    if (!examples.is_frozen(token)) add_to_row(tile_at(examples.input_rows[token], column), change);
  } while (++i < window.last);
}

// Trains one output row on the mean, and adds its share of the context's change to `change`.
template <int Tile>
VSM_INLINE void apply_gain(float gain, const Floats (&mean)[Tile], float* output,
                           Floats (&change)[Tile]) {
  VSM_UNROLL for (int t = 0; t < Tile; ++t) {
    const Floats before = load_once(output + t * kLanes);
    change[t] += gain * before;
    store(output + t * kLanes, before + gain * mean[t]);
  }
}

}  // namespace vsm::VSM_LEVEL
