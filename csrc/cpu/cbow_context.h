// The two ends of a CBOW step: one vector from a window's inputs, and the change that each gets.
#pragma once

#include "cpu/row_tiles.h"
#include "cpu/word2vec_examples.h"

namespace vsm::VSM_LEVEL {

// A tile of the mean, the change and a gain must fit in registers together.
constexpr int kCbowTile = kRegisters == 32 ? 8 : 7;

// The mean or the sum of the words around `centre`, and of its document's tags.
template <int Tile>
VSM_INLINE void add_up_context(const Examples& examples, int centre, int64_t column,
                               Floats (&sum)[Tile]) {
  const Window window = examples.windows[centre];
  const Tags tags = examples.tags_at(centre);
  VSM_UNROLL for (int t = 0; t < Tile; ++t) sum[t] = Floats{};
  for (int i = window.first; i < window.last; ++i) {
    add_to_tile(sum, tile_at(examples.input_rows[i + (i >= centre)], column));
  }
  for (int i = 0; i < tags.count; ++i) add_to_tile(sum, tile_at(examples.tag_row(tags, i), column));
  if (examples.job.combine == Combine::kMean) {
    scale_tile(sum, 1.0f / static_cast<float>(window.last - window.first + tags.count));
  }
}

template <int Tile>
VSM_INLINE void add_to_context(const Examples& examples, int centre, int64_t column,
                               Floats (&change)[Tile]) {
  const Window window = examples.windows[centre];
  const Tags tags = examples.tags_at(centre);
  if (examples.job.combine == Combine::kSum) {
    scale_tile(change, 1.0f / static_cast<float>(window.last - window.first + tags.count));
  }
  for (int i = window.first; i < window.last; ++i) {
    const int token = i + (i >= centre);
    if (!examples.is_frozen(token)) add_to_row(tile_at(examples.input_rows[token], column), change);
  }
  for (int i = 0; i < tags.count; ++i) {
    add_to_row(tile_at(examples.tag_row(tags, i), column), change);
  }
}

// Calls body(row, column, is_frozen) for each row of a concatenation, and its place there.
template <typename Body>
VSM_INLINE void for_each_concatenated(const Examples& examples, int centre, const Body& body) {
  const Word2VecJob& job = examples.job;
  const Window window = examples.windows[centre];
  const Tags tags = examples.tags_at(centre);
  for (int i = 0; i < tags.count; ++i) body(examples.tag_row(tags, i), i * job.stride, false);
  float* const padding = row_of(examples.tables.input, padding_row(job));
  for (int place = 0; place < 2 * job.window; ++place) {
    const int token = concatenated_token(job, centre, place);
    const bool is_there = token >= window.first && token <= window.last;
    body(is_there ? examples.input_rows[token] : padding, (tags.count + place) * job.stride,
         is_there && examples.is_frozen(token));
  }
}

VSM_INLINE void concatenate_context(const Examples& examples, int centre, float* combined) {
  for_each_concatenated(examples, centre, [&](const float* row, int start, bool) VSM_INLINE_LAMBDA {
    for (int i = 0; i < examples.width; i += kLanes) store(combined + start + i, load(row + i));
  });
}

VSM_INLINE void add_to_concatenated(const Examples& examples, int centre, const float* change) {
  for_each_concatenated(examples, centre,
                        [&](float* row, int start, bool is_frozen) VSM_INLINE_LAMBDA {
                          if (is_frozen) return;
                          for (int i = 0; i < examples.width; i += kLanes) {
                            store(row + i, load(row + i) + load(change + start + i));
                          }
                        });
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
