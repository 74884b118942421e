// The inputs that the general word2vec kernel gives a LogisticStep.
#pragma once

#include "cuda/logistic_step.cuh"
#include "cuda/word2vec.h"

namespace vsm::cuda {

// A row of the input table or of a ring, with the factor for its changes.
struct InputRow {
  VSM_DEVICE float4 load(int piece) const { return load_lock_free(pieces + piece); }
  VSM_DEVICE void add(int piece, float4 change) const {
    add_atomically(pieces + piece, scaled(damping, change));
  }

  float4* pieces;
  float damping;
};

// The words around a centre, and then the tags of its document.
template <bool Documents>
struct WindowRows {
  VSM_DEVICE int count() const { return Documents ? n_words + tags.count : n_words; }

  VSM_DEVICE InputRow at(int i) const {
    if (Documents && i >= n_words) return table_row(tags.rows[i - n_words]);
    return token_row(i + (i >= centre));
  }

  VSM_DEVICE WindowRows from(int first) const {
    return {job, work, table, tokens + first, centre - first, n_words - first, tags};
  }

  // The same rows in the order of a concatenation.
  VSM_DEVICE InputRow concatenated_at(int i) const {
    if (i < tags.count) return table_row(tags.rows[i]);
    const int token = concatenated_token(job, centre, i - tags.count);
    return token >= 0 && token <= n_words ? token_row(token) : table_row(padding_row(job));
  }

  VSM_DEVICE InputRow token_row(int token) const {
    return {address_of(tokens[token].row), tokens[token].damping};
  }

  VSM_DEVICE InputRow table_row(uint32_t row) const {
    return {address_of(row), work.damping.input[row]};
  }

  VSM_DEVICE float4* address_of(uint32_t row) const {
    return reinterpret_cast<float4*>(table + int64_t{row} * job.stride);
  }

  const Word2VecJob& job;
  const Word2VecWork& work;
  float* table;
  const KeptToken* tokens;
  int centre;  // The place in `tokens` to pass over.
  int n_words;
  Tags tags;
};

// As many of a window's rows as one step of skip-gram takes.
template <bool Documents>
struct StepRows {
  static constexpr int kTile = kWarp / kSlots;

  VSM_DEVICE int count() const { return size; }
  VSM_DEVICE int pieces() const { return row_pieces(rows.job.dim); }
  VSM_DEVICE float4 load(int i, int piece) const { return rows.at(i).load(piece); }
  VSM_DEVICE void add(int i, int piece, float4 change) const { rows.at(i).add(piece, change); }

  WindowRows<Documents> rows;
  int size;
};

// CBOW's one input and the change that it gathers, in shared memory. A lane touches only every
// 32nd piece of them, so lanes need not wait for each other.
struct CombinedRow {
  static constexpr int kTile = 1;

  VSM_DEVICE int count() const { return 1; }
  VSM_DEVICE int pieces() const { return n_pieces; }
  VSM_DEVICE float4 load(int, int piece) const { return values[piece]; }
  VSM_DEVICE void add(int, int piece, float4 more) const {
    change[piece] = add_scaled(change[piece], 1, more);
  }

  template <typename Rows>
  VSM_DEVICE void add_up(const Rows& rows, float factor) const {
    for (int piece = lane(); piece < n_pieces; piece += kWarp) {
      float4 sum = {};
      for (int i = 0; i < rows.count(); ++i) sum = add_scaled(sum, 1, rows.at(i).load(piece));
      values[piece] = scaled(factor, sum);
      change[piece] = {};
    }
  }

  template <typename Rows>
  VSM_DEVICE void add_to_each(const Rows& rows, float factor) const {
    for (int piece = lane(); piece < n_pieces; piece += kWarp) {
      const float4 share = scaled(factor, change[piece]);
      for (int i = 0; i < rows.count(); ++i) rows.at(i).add(piece, share);
    }
  }

  // Here a piece of a row is not always with the same lane, so the warp must agree on the table.
  template <typename Rows>
  VSM_DEVICE void concatenate(const Rows& rows) const {
    const int per_row = rows.job.stride / 4;
    __syncwarp();
    for (int piece = lane(); piece < n_pieces; piece += kWarp) {
      values[piece] = rows.concatenated_at(piece / per_row).load(piece % per_row);
      change[piece] = {};
    }
  }

  template <typename Rows>
  VSM_DEVICE void add_to_concatenated(const Rows& rows) const {
    const int per_row = rows.job.stride / 4;
    for (int piece = lane(); piece < n_pieces; piece += kWarp) {
      rows.concatenated_at(piece / per_row).add(piece % per_row, change[piece]);
    }
  }

  float4* values;
  float4* change;
  int n_pieces;
};

}  // namespace vsm::cuda
