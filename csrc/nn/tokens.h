// Batches of a language model, from a text that stays on the device.
#pragma once

#include "nn/job.h"

namespace vsm::nn {

// A row of the job is this many tokens, so that each member of a team has one.
constexpr int64_t kTokensPerRow = 32;

struct TokensJob : Job {
  int64_t n_tokens;

  template <typename Team, typename Body>
  VSM_BODY void each_token(int64_t row, const Team& team, const Body& body) const {
    const int64_t first = row * kTokensPerRow, n_left = n_tokens - first;
    team.each_index(n_left < kTokensPerRow ? n_left : kTokensPerRow,
                    [&](int64_t i) { body(first + i); });
  }
};

// For each index: its token, its position in its document, and the `length` tokens before it,
// nearest first. `end` stands before the start of a sentence.
struct ReadTokens : TokensJob {
  const int32_t *tokens, *sentence_positions, *document_positions, *indices;
  int32_t end;
  int64_t length;
  int32_t *history, *targets, *positions;

  template <typename Team>
  VSM_BODY void run(int64_t row, const Team& team) const {
    each_token(row, team, [&](int64_t i) {
      const int32_t index = indices[i], n_before = sentence_positions[index];
      targets[i] = tokens[index];
      positions[i] = document_positions[index];
      for (int64_t back = 1; back <= length; ++back) {
        history[i * length + back - 1] = back <= n_before ? tokens[index - back] : end;
      }
    });
  }
};

// Hashes of the last word, of the last two, and so on up to `n_hashes`, or of their tags if those
// are given. Saved weights depend on them.
struct HashHistory : TokensJob {
  int64_t length, n_hashes;
  const int32_t *history, *tags;
  uint32_t n_buckets;
  int32_t* hashes;

  template <typename Team>
  VSM_BODY void run(int64_t row, const Team& team) const {
    each_token(row, team, [&](int64_t i) {
      uint64_t hash = 0;
      for (int64_t back = 0; back < n_hashes; ++back) {
        const int32_t word = history[i * length + back];
        const int64_t number = tags ? tags[word] : word;
        hash = (hash + static_cast<uint64_t>(number + 1)) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 32;
        hashes[i * n_hashes + back] = static_cast<int32_t>(hash % n_buckets);
      }
    });
  }
};

}  // namespace vsm::nn
