#include "ngram/scorer.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <stdexcept>

namespace vsm::ngram {
namespace {

constexpr int64_t kBlock = 1000;

// As ?:, but never a branch.
float either(bool condition, float if_true, float if_false) {
  const uint32_t mask = -uint32_t{condition};
  return std::bit_cast<float>((std::bit_cast<uint32_t>(if_true) & mask) |
                              (std::bit_cast<uint32_t>(if_false) & ~mask));
}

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
  block_lengths_.resize(step);
  for (int64_t start = first; start < end; start += step) {
    const int64_t size = std::min(step, end - start);
    int32_t* const own_lengths = lengths ? lengths + start : block_lengths_.data();
    if (top_order_is_common_ && size >= model_.order()) {
      score_top_down(text, start, start + size, scores + start, own_lengths);
    } else {
      score_bottom_up(text, start, start + size, scores + start, own_lengths);
    }
    if (model_.nodes_are_hashes && model_.order() > 2) {
      const int64_t n_top = std::count(own_lengths, own_lengths + size, model_.order());
      top_order_is_common_ = 4 * n_top > 3 * size;
    }
  }
}

void Scorer::score_bottom_up(const TokenStream& text, int64_t first, int64_t end, double* scores,
                             int32_t* lengths) {
  const int64_t from = std::max<int64_t>(first - model_.order() + 1, -1);
  match_all_orders(text, from, end);
  for (int64_t i = first; i < end; ++i) scores[i - first] = score_of(i - from);
  std::copy_n(&lengths_[first - from], end - first, lengths);
}

// A token that matches at the top order needs no back-offs, and so only that one look-up.
void Scorer::score_top_down(const TokenStream& text, int64_t first, int64_t end, double* scores,
                            int32_t* lengths) {
  const int order = model_.order();
  const int64_t from = std::max<int64_t>(first - order + 1, -1);
  match_top_order(text, from, end);
  missed_tokens_.clear();
  missed_positions_.clear();
  missed_places_.clear();
  int64_t next = from;  // The first token that has not been copied or passed.
  for (int64_t i = first; i < end; ++i) {
    if (const int64_t place = i - from - order + 1; place >= 0 && longer_.ranks[place] != kAbsent) {
      scores[i - first] = probabilities_[place] * std::numbers::ln10;
      lengths[i - first] = order;
      continue;
    }
    // Tokens of the context may then match across a gap, but what is kept never looks so far back.
    for (next = std::max(next, i + 1 - longest_at(text.positions[i])); next <= i; ++next) {
      missed_tokens_.push_back(next < 0 ? model_.end : text.tokens[next]);
      missed_positions_.push_back(next < 0 ? -1 : text.positions[next]);
    }
    missed_places_.emplace_back(missed_tokens_.size() - 1, i - first);
  }
  match_all_orders({missed_tokens_, missed_positions_.data()}, 0, missed_tokens_.size());
  for (const auto& [place, in_block] : missed_places_) {
    scores[in_block] = score_of(place);
    lengths[in_block] = lengths_[place];
  }
}

// Leaves the n-grams in `longer_` and `probabilities_`. There must be tokens enough for one.
void Scorer::match_top_order(const TokenStream& text, int64_t first, int64_t end) {
  const size_t order = model_.order();
  const size_t count = end - first;
  make_room(count);
  uint64_t* const nodes = shorter_.nodes.data();
  for (int64_t i = first; i < end; ++i) {
    const uint32_t word = model_.unigram(i < 0 ? model_.end : text.tokens[i]).node;
    words_[i - first] = word;
    nodes[i - first] = word;
  }
  for (size_t length = 2; length < order; ++length) {
    model_.levels[length - 2]->hash_all({words_.data(), count + 1 - length}, nodes);
  }
  size_t n_places = 0;
  for (size_t place = 0; place + order <= count; ++place) {
    const int64_t last = first + place + order - 1;
    longer_.ranks[place] = kAbsent;
    places_[n_places] = place;
    n_places += (longest_at(text.positions[last]) == model_.order()) &
                (static_cast<uint32_t>(text.tokens[last]) != model_.start());
  }
  model_.levels.back()->find(
      {{places_.data(), n_places}, nodes + 1, words_.data(), nullptr},
      {longer_.nodes.data(), longer_.ranks.data(), probabilities_.data(), longer_.backoffs.data()});
}

void Scorer::score_sentences(const int32_t* words, std::span<const int64_t> offsets,
                             double* totals) {
  const auto is_long = [&](size_t i) { return offsets[i + 1] - offsets[i] > kLongSentence; };
  while (offsets.size() > 1) {
    if (is_long(0)) {
      *totals++ = score_in_parts({words + offsets[0], words + offsets[1]});
      offsets = offsets.subspan(1);
      continue;
    }
    size_t count = 1;
    while (count + 1 < offsets.size() && offsets[count] - offsets[0] < 8 * kBlock &&
           !is_long(count))
      ++count;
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

// Each part is copied with the words before it that its n-grams reach.
double Scorer::score_in_parts(std::span<const int32_t> sentence) {
  const int64_t length = sentence.size();
  double total = 0;
  for (int64_t first = 0; first <= length; first += kLongSentence) {
    const int64_t from = std::max<int64_t>(first - model_.order(), 0);
    const int64_t end = std::min(first + kLongSentence, length + 1);
    stream_tokens_.assign(sentence.begin() + from, sentence.begin() + std::min(end, length));
    if (end > length) stream_tokens_.push_back(model_.end);
    stream_positions_.resize(end - from);
    std::iota(stream_positions_.begin(), stream_positions_.end(), 0);
    stream_scores_.resize(end - from);
    score({stream_tokens_, stream_positions_.data()}, first - from, end - from,
          stream_scores_.data(), nullptr);
    total = std::accumulate(stream_scores_.begin() + (first - from), stream_scores_.end(), total);
  }
  return total;
}

void Scorer::score_words(const TokenStream& text, int64_t place, std::span<const int32_t> words,
                         double* scores) {
  const int32_t position = std::clamp<int64_t>(text.positions[place], -1, place);
  match_all_orders(text, place - std::min(position + 1, model_.order() - 1), place);
  for (size_t first = 0; first < words.size(); first += kBlock) {
    const size_t count = std::min<size_t>(kBlock, words.size() - first);
    make_room(count);
    for (size_t i = 0; i < count; ++i) start_token(i, words[first + i], position);
    for (size_t n = 0; n < last_matches_.size(); ++n) {
      const int64_t at = place - 1 - n;
      repeated_word_.assign(count, at < 0 ? model_.end : text.tokens[at]);
      repeated_context_.nodes.assign(count, last_matches_[n].node);
      repeated_context_.ranks.assign(count, last_matches_[n].rank);
      repeated_context_.backoffs.assign(count, last_matches_[n].backoff);
      match_order(n + 2, count, {repeated_context_, repeated_word_.data(), 0, 0});
    }
    for (size_t i = 0; i < count; ++i) scores[first + i] = score_of(i);
  }
}

// An n-gram's place is that of its first token.
void Scorer::match_all_orders(const TokenStream& text, int64_t first, int64_t end) {
  const int64_t count = end - first;
  make_room(count);
  if (first < 0 && count > 0) start_token(0, model_.end, -1);
  for (int64_t i = std::max<int64_t>(first, 0); i < end; ++i) {
    start_token(i - first, text.tokens[i], text.positions[i]);
  }
  last_matches_.clear();
  for (int length = 2; length <= model_.order() && length <= count + 1; ++length) {
    const size_t last = count + 1 - length;
    if (shorter_.ranks[last] != kAbsent) {
      last_matches_.push_back(
          {shorter_.nodes[last], shorter_.ranks[last], 0, shorter_.backoffs[last]});
    }
    const size_t token_shift = length - 1;
    if (!match_order(length, last, {shorter_, words_.data(), 1, token_shift})) break;
  }
}

// A token takes on the back-off of each context that is found before it. A longer match replaces
// its whole score, so those that stay are the ones that count. The loops have no branches, so that
// they become vector instructions.
//
// Leaves the `count` n-grams of this length in `shorter_`, and says whether any was found.
bool Scorer::match_order(int length, size_t count, const Alignment& alignment) {
  const auto& [contexts, first_words, suffix_shift, token_shift] = alignment;
  const uint32_t* const context_ranks = contexts.ranks.data();
  const float* const context_backoffs = contexts.backoffs.data();
  const uint32_t* const suffix_ranks = shorter_.ranks.data() + suffix_shift;
  const int32_t* const longest = longest_.data() + token_shift;
  int32_t* const lengths = lengths_.data() + token_shift;
  float* const scores = scores_.data() + token_shift;
  uint32_t* const places = places_.data();
  const Matches matches = {longer_.nodes.data(), longer_.ranks.data(), probabilities_.data(),
                           longer_.backoffs.data()};

  const bool marks_dead_ends = model_.marks_dead_ends;
  for (size_t i = 0; i < count; ++i) {
    const bool may_see = length <= longest[i];
    const bool is_dead_end = marks_dead_ends & is_negative_zero(context_backoffs[i]);
    places[i] =
        may_see & !is_dead_end & (context_ranks[i] != kAbsent) & (suffix_ranks[i] < kNoRank);
    scores[i] += either(may_see, context_backoffs[i], 0);
  }
  size_t n_places = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint32_t is_wanted = places[i];
    places[n_places] = i;
    n_places += is_wanted;
  }

  std::fill_n(matches.ranks, count, kAbsent);
  const bool by_suffix = model_.is_keyed_by_suffix;
  const Queries queries = {{places, n_places},
                           by_suffix ? shorter_.nodes.data() + suffix_shift : contexts.nodes.data(),
                           by_suffix ? first_words : words_.data() + token_shift,
                           suffix_ranks};
  model_.levels[length - 2]->find(queries, matches);

  uint32_t n_found = 0;
  for (size_t i = 0; i < count; ++i) {
    const bool is_found = matches.ranks[i] != kAbsent;
    scores[i] = either(is_found, matches.probabilities[i], scores[i]);
    matches.backoffs[i] = either(is_found, matches.backoffs[i], 0);
    lengths[i] += is_found;
    n_found += is_found;
  }
  std::swap(shorter_, longer_);
  return n_found > 0;
}

void Scorer::Ngrams::resize(size_t count) {
  nodes.resize(count);
  ranks.resize(count);
  backoffs.resize(count);
}

void Scorer::make_room(size_t count) {
  if (count <= words_.size()) return;
  words_.resize(count);
  scores_.resize(count);
  lengths_.resize(count);
  longest_.resize(count);
  shorter_.resize(count);
  longer_.resize(count);
  places_.resize(count);
  probabilities_.resize(count);
}

// Every token starts as matched, by its unigram.
inline void Scorer::start_token(size_t place, int32_t word, int32_t position) {
  const Match match = model_.unigram(word);
  words_[place] = match.node;
  scores_[place] = match.probability;
  lengths_[place] = 1;
  longest_[place] = longest_at(position);
  shorter_.nodes[place] = match.node;
  shorter_.ranks[place] = match.rank;
  shorter_.backoffs[place] = match.backoff;
}

inline int32_t Scorer::longest_at(int32_t position) const {
  return std::clamp(position, -1, model_.order() - 2) + 2;
}

inline double Scorer::score_of(size_t place) const {
  const float penalty = model_.penalty * (longest_[place] - lengths_[place]);
  return (double{scores_[place]} + penalty) * std::numbers::ln10;
}

}  // namespace vsm::ngram
