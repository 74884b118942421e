#include "ngram/scorer.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <stdexcept>

namespace vsm::ngram {
namespace {

constexpr int64_t kBlock = 512;

}  // namespace

void find_positions(const Model& model, std::span<const int32_t> tokens, bool follows_start,
                    int32_t* positions) {
  int32_t position = follows_start ? 0 : -1;
  for (const int32_t token : tokens) {
    *positions++ = position;
    position = std::min(position + 1, model.order());
    if (token == model.end) position = -1;
    if (static_cast<uint32_t>(token) == model.start()) position = 0;
  }
}

void Scorer::score(const TokenStream& text, int64_t first, int64_t end, double* scores,
                   int32_t* lengths) {
  const int64_t step = std::max<int64_t>(kBlock, 8 * model_.order());
  for (int64_t start = first; start < end; start += step) {
    const int64_t from = std::max<int64_t>(start - model_.order() + 1, -1);
    const int64_t stop = std::min(start + step, end);
    match_all_orders(text, from, stop);
    for (int64_t i = start; i < stop; ++i) {
      scores[i] = score_of(tokens_[i - from]);
      if (lengths) lengths[i] = tokens_[i - from].length;
    }
  }
}

void Scorer::score_sentences(const int32_t* words, std::span<const int64_t> offsets,
                             double* totals) {
  while (offsets.size() > 1) {
    size_t count = 1;
    while (count + 1 < offsets.size() && offsets[count] - offsets[0] < 8 * kBlock) ++count;
    const int64_t size = offsets[count] - offsets[0] + count;
    stream_tokens_.resize(size);
    stream_positions_.resize(size);
    stream_scores_.resize(size);
    int32_t* token = stream_tokens_.data();
    int32_t* position = stream_positions_.data();
    for (size_t i = 0; i < count; ++i) {
      const int64_t length = offsets[i + 1] - offsets[i];
      token = std::copy_n(words + offsets[i], length, token);
      *token++ = model_.end;
      std::iota(position, position + length + 1, 0);
      position += length + 1;
    }
    score({stream_tokens_, stream_positions_.data()}, 0, size, stream_scores_.data(), nullptr);
    const double* scores = stream_scores_.data();
    for (size_t i = 0; i < count; ++i) {
      const double* const end = scores + (offsets[i + 1] - offsets[i] + 1);
      *totals++ = std::accumulate(scores, end, 0.0);
      scores = end;
    }
    offsets = offsets.subspan(count);
  }
}

void Scorer::score_words(const TokenStream& text, int64_t place, std::span<const int32_t> words,
                         double* scores) {
  const int32_t position = std::clamp<int64_t>(text.positions[place], -1, place);
  match_all_orders(text, place - std::min(position + 1, model_.order() - 1), place);
  for (size_t first = 0; first < words.size(); first += kBlock) {
    const size_t count = std::min<size_t>(kBlock, words.size() - first);
    make_room(count);
    for (size_t i = 0; i < count; ++i) tokens_[i] = token_for(words[first + i], position);
    for (size_t n = 0; n < suffixes_.size(); ++n) {
      for (size_t i = 0; i < count; ++i) tokens_[i].score += suffixes_[n].backoff;
      const int64_t at = place - 1 - n;
      const int32_t first_word = at < 0 ? model_.end : text.tokens[at];
      for (size_t i = 0; i < n_matched_; ++i) ask(suffixes_[n], first_word, matched_[i], true);
      answer(n + 2);
    }
    for (size_t i = 0; i < count; ++i) scores[first + i] = score_of(tokens_[i]);
  }
}

// A token takes on the back-off of each context that is found before it. A longer match replaces
// its whole score, so those that stay are the ones that count.
void Scorer::match_all_orders(const TokenStream& text, int64_t first, int64_t end) {
  const size_t count = end - first;
  make_room(count);
  for (int64_t i = first; i < end; ++i) {
    tokens_[i - first] =
        i < 0 ? token_for(model_.end, -1) : token_for(text.tokens[i], text.positions[i]);
  }
  suffixes_.clear();
  for (int length = 2; length <= model_.order() && n_matched_; ++length) {
    if (matched_[n_matched_ - 1] == count - 1) {
      --n_matched_;
      suffixes_.push_back(tokens_[count - 1].match);
    }
    for (size_t i = 0; i < n_matched_; ++i) {
      const Match& context = tokens_[matched_[i]].match;
      Token& token = tokens_[matched_[i] + 1];
      const bool may_see = length <= token.longest;
      token.score += may_see ? context.backoff : 0;
      const int32_t first_word = tokens_[matched_[i] + 2 - length].word;
      ask(context, first_word, matched_[i] + 1, may_see & (token.length == length - 1));
    }
    answer(length);
  }
}

// Every token starts as matched, by its unigram.
void Scorer::make_room(size_t count) {
  if (count > tokens_.size()) {
    tokens_.resize(count);
    matched_.resize(count);
    asking_.resize(count);
    queries_.resize(count);
    matches_.resize(count);
  }
  n_matched_ = count;
  std::iota(matched_.begin(), matched_.begin() + count, 0);
}

Scorer::Token Scorer::token_for(int32_t word, int32_t position) const {
  const Match match = model_.unigram(word);
  const int32_t longest = std::clamp(position, -1, model_.order() - 2) + 2;
  return {match, match.probability, static_cast<int32_t>(match.node), 1, longest};
}

void Scorer::ask(const Match& context, int32_t first_word, uint32_t place, bool is_wanted) {
  const Token& token = tokens_[place];
  const uint32_t word = model_.is_keyed_by_suffix ? first_word : token.word;
  const uint64_t node = model_.is_keyed_by_suffix ? token.match.node : context.node;
  queries_[n_asking_] = {node, word, token.match.rank};
  asking_[n_asking_] = place;
  // A branch here would often be mispredicted.
  n_asking_ += is_wanted & (token.match.rank != kNoRank) & !model_.is_dead_end(context.backoff);
}

void Scorer::answer(int length) {
  model_.levels[length - 2]->find({queries_.data(), n_asking_}, matches_.data());
  n_matched_ = 0;
  for (size_t i = 0; i < n_asking_; ++i) {
    if (matches_[i].node == kNoNode) continue;
    matched_[n_matched_++] = asking_[i];
    Token& token = tokens_[asking_[i]];
    token.match = matches_[i];
    token.score = matches_[i].probability;
    token.length = length;
  }
  n_asking_ = 0;
}

double Scorer::score_of(const Token& token) const {
  return (double{token.score} + model_.penalty * (token.longest - token.length)) *
         std::numbers::ln10;
}

}  // namespace vsm::ngram
