// The input rows of tokens that are made of subwords. See ring_size in common/word2vec.h.
#pragma once

#include "cpu/row_tiles.h"
#include "cpu/word2vec_examples.h"

namespace vsm::VSM_LEVEL {

// Each place in the ring holds a token's row, and then what that was when it was opened.
class SubwordRing {
 public:
  VSM_INLINE explicit SubwordRing(const Examples& examples) : examples_(examples) {}

  VSM_INLINE float* row(int token) const {
    return examples_.ring + int64_t{2} * (token & (examples_.ring_size - 1)) * examples_.job.stride;
  }

  VSM_INLINE void open_through(int token) {
    while (n_opened_ <= token) open(n_opened_++);
  }

  VSM_INLINE void close_through(int token) {
    while (n_closed_ <= token) close(n_closed_++);
  }

  // Finding a token's rows takes two look-ups, which are started earlier still.
  VSM_INLINE void queue_parts(int token, PrefetchQueue& upcoming) const {
    if (token + 4 < examples_.n_tokens) {
      __builtin_prefetch(examples_.job.part_offsets + examples_.words[token + 4]);
      __builtin_prefetch(parts_of(token + 2).first);
      __builtin_prefetch(parts_of(token + 2).last);
    }
    for (const uint32_t part : parts_of(token)) {
      upcoming.push(address_of(examples_.tables.input, part));
    }
  }

 private:
  struct Parts {
    const uint32_t* first;
    const uint32_t* last;
    const uint32_t* begin() const { return first; }
    const uint32_t* end() const { return last; }
  };

  VSM_INLINE Parts parts_of(int token) const {
    const int64_t* const range = examples_.job.part_offsets + examples_.words[token];
    return {examples_.job.parts + range[0], examples_.job.parts + range[1]};
  }

  void open(int token) const {
    const ThreadTable table = examples_.tables.input;
    const Parts parts = parts_of(token);
    float* const trained = row(token);
    for_each_tile(examples_.width, [&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
      Floats mean[Tile] = {};
      for (const uint32_t part : parts) add_to_tile(mean, tile_at(row_of(table, part), column));
      scale_tile(mean, 1.0f / static_cast<float>(parts.last - parts.first));
      store_tile(trained + column, mean);
      store_tile(trained + table.stride + column, mean);
    });
  }

  void close(int token) const {
    const ThreadTable table = examples_.tables.input;
    const Parts parts = parts_of(token);
    const float* const trained = row(token);
    for_each_tile(examples_.width, [&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
      Floats change[Tile];
      VSM_UNROLL for (int t = 0; t < Tile; ++t) {
        const float* const at = trained + column + t * kLanes;
        change[t] = load(at) - load(at + table.stride);
      }
      for (const uint32_t part : parts) add_to_row(tile_at(row_of(table, part), column), change);
    });
  }

  const Examples& examples_;
  int n_opened_ = 0;
  int n_closed_ = 0;
};

}  // namespace vsm::VSM_LEVEL
