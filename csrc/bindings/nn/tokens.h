// The arguments of the jobs of nn/tokens.h.
#pragma once

#include "bindings/nn/arguments.h"
#include "nn/tokens.h"

namespace vsm::nn {

inline TokensJob tokens_job(const Extents& history) {
  return {{(history[0] + kTokensPerRow - 1) / kTokensPerRow, 16 * kTokensPerRow * history[1]},
          history[0]};
}

inline ReadTokens read_tokens(Arguments& in) {
  const auto history = in.view<int32_t>("history", {-1, -1});
  const auto tokens = in.view<const int32_t>("tokens", {-1});
  return {tokens_job(history.shape),
          tokens.data,
          in.array<const int32_t>("sentence_positions", tokens.shape),
          in.array<const int32_t>("document_positions", tokens.shape),
          in.array<const int32_t>("indices", {history.rows()}),
          in.number<int32_t>(),
          history.shape[1],
          history.data,
          in.array<int32_t>("targets", {history.rows()}),
          in.array<int32_t>("positions", {history.rows()})};
}

inline HashHistory hash_history(Arguments& in) {
  const auto history = in.view<const int32_t>("history", {-1, -1});
  const int32_t* const tags = in.optional<const int32_t>("tags", {-1});
  const auto n_buckets = in.number<int32_t>();
  const auto hashes = in.view<int32_t>("hashes", {history.rows(), -1});
  require(n_buckets > 0, "there must be a bucket");
  require(hashes.shape[1] <= history.shape[1], "the history is too short");
  return {tokens_job(history.shape),        history.shape[1], hashes.shape[1], history.data, tags,
          static_cast<uint32_t>(n_buckets), hashes.data};
}

template <typename Bind>
void bind_token_jobs(const Bind& bind) {
  bind("read_tokens", read_tokens);
  bind("hash_history", hash_history);
}

}  // namespace vsm::nn
