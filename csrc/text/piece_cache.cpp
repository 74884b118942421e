#include "text/piece_cache.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <stdexcept>

namespace vsm {
namespace {

constexpr size_t kAhead = 16;  // Words whose memory is asked for before it is needed.
constexpr size_t kTableBytesPerWord = 56;

HashedWord hashed(std::string_view padded) { return hash_word(padded.data(), padded.size()); }

template <typename OnWord>
void for_each_word(std::string_view text, OnWord on_word) {
  for (size_t start = 0, end; start < text.size(); start = end + 1) {
    end = std::min(text.find(' ', start), text.size());
    if (end > start) on_word(text.substr(start, end - start));
  }
}

}  // namespace

PieceCache::PieceCache(std::span<const std::string> pieces, std::optional<Unigram> unigram,
                       bool byte_fallback)
    : unigram_(std::move(unigram)), byte_fallback_(byte_fallback) {
  for (const std::string& piece : pieces) id_of(piece);
  if (pieces_.size() != pieces.size()) throw std::invalid_argument("the pieces repeat");
}

LineIds PieceCache::split(std::span<const std::string_view> texts, const Library& library) {
  WordTable new_words;
  LineIds words = find_words(texts, new_words);
  if (new_words.size()) {
    const std::vector<int32_t> new_ids = add_words(new_words, library(new_words));
    for (int32_t& id : words.ids) {
      if (id < 0) id = new_ids[~id];
    }
  }
  return pieces_of(words);
}

std::vector<std::string> PieceCache::pieces(uint32_t first) const {
  const std::lock_guard lock(pieces_mutex_);
  std::vector<std::string> found;
  for (uint32_t id = first; id < pieces_.size(); ++id) found.emplace_back(pieces_.word(id));
  return found;
}

size_t PieceCache::n_bytes() const {
  const std::shared_lock lock(words_mutex_);
  return n_bytes_;
}

// A word that is not in the cache gets the complement of its id in `new_words`.
LineIds PieceCache::find_words(std::span<const std::string_view> texts,
                               WordTable& new_words) const {
  LineIds found = {{}, {0}};
  std::string padded;
  std::vector<HashedWord> words;
  const std::shared_lock lock(words_mutex_);
  for (const std::string_view text : texts) {
    padded.assign(text).append(kWordPadding, ' ');
    words.clear();
    for_each_word(padded, [&](std::string_view word) {
      words.push_back(hashed(word));
      if (words.size() <= kAhead) words_.prefetch(words.back());
    });
    for (size_t i = 0; i < words.size(); ++i) {
      if (i + kAhead < words.size()) words_.prefetch(words[i + kAhead]);
      const uint32_t id = words_.find(words[i]);
      found.ids.push_back(id == WordTable::kAbsent ? ~new_words.add(words[i]) : id);
    }
    found.offsets.push_back(std::ssize(found.ids));
  }
  return found;
}

std::vector<int32_t> PieceCache::add_words(const WordTable& words,
                                           std::span<const std::string> answers) {
  if (answers.size() != words.size()) throw std::invalid_argument("each word needs an answer");
  Entries added;
  for (const std::string& answer : answers) add_entry(answer, added);

  std::vector<int32_t> ids;
  const std::unique_lock lock(words_mutex_);
  for (uint32_t word = 0; word < words.size(); ++word) {
    const uint32_t next_id = words_.size();
    const uint32_t id = words_.add(hashed(words.word(word)));
    ids.push_back(id);
    if (id != next_id) continue;  // Another thread has added it since.
    const std::span<const Step> steps = added.steps_of(word);
    const std::string_view normalized = added.normalized_of(word);
    entries_.add(steps, normalized, added.starts[word].largest_safe_sum);
    n_bytes_ += kTableBytesPerWord + words.word(word).size();
    n_bytes_ += sizeof(Entry) + steps.size_bytes() + normalized.size();
  }
  return ids;
}

void PieceCache::add_entry(std::string_view answer, Entries& entries) {
  if (unigram_) {
    const std::string padded = std::string(answer).append(kWordPadding, '\0');
    const Unigram::Lattice lattice = unigram_->lattice_of({padded.data(), answer.size()});
    float sum = 0;
    const std::vector<Step> steps = steps_along(Unigram::best_path(lattice, sum), answer);
    entries.add(steps, answer, Unigram::largest_safe_sum(lattice));
  } else {
    std::vector<Step> steps;
    for_each_word(answer, [&](std::string_view piece) { steps.push_back({id_of(piece), 0}); });
    entries.add(steps, "", std::numeric_limits<float>::infinity());
  }
}

LineIds PieceCache::pieces_of(const LineIds& words) {
  LineIds found = {{}, {0}};
  found.ids.reserve(words.ids.size() * 3 / 2);
  const std::shared_lock lock(words_mutex_);
  const std::vector<Entry>& starts = entries_.starts;
  for (size_t line = 1, at = 0; line < words.offsets.size(); ++line) {
    float sum = 0;
    for (; at < static_cast<size_t>(words.offsets[line]); ++at) {
      if (at + kAhead < words.ids.size()) {
        __builtin_prefetch(&starts[words.ids[at + kAhead]]);
        __builtin_prefetch(entries_.steps.data() + starts[words.ids[at + kAhead / 2]].first_step);
      }
      const uint32_t word = words.ids[at];
      if (std::abs(sum) < starts[word].largest_safe_sum) {
        for (const Step step : entries_.steps_of(word)) {
          sum += step.score;
          if (step.piece != kNoPiece) found.ids.push_back(step.piece);
        }
        continue;
      }
      const std::string_view normalized = entries_.normalized_of(word);
      const auto path = Unigram::best_path(unigram_->lattice_of(normalized), sum);
      for (const Step step : steps_along(path, normalized)) {
        if (step.piece != kNoPiece) found.ids.push_back(step.piece);
      }
    }
    found.offsets.push_back(std::ssize(found.ids));
  }
  return found;
}

// Each unknown character has a score of its own, but a run of them is one piece.
std::vector<PieceCache::Step> PieceCache::steps_along(std::span<const Unigram::Edge> path,
                                                      std::string_view word) {
  std::vector<Step> steps;
  steps.reserve(path.size());
  for (size_t at = 0; at < path.size();) {
    if (path[at].piece != Unigram::kUnknown) {
      steps.push_back({path[at].piece, path[at].score});
      ++at;
      continue;
    }
    const uint32_t start = path[at].start;
    for (; at < path.size() && path[at].piece == Unigram::kUnknown; ++at) {
      steps.push_back({kNoPiece, path[at].score});
    }
    const std::string_view run = word.substr(start, path[at - 1].end - start);
    if (!byte_fallback_) {
      steps.back().piece = id_of(run);
      continue;
    }
    for (const unsigned char byte : run) {
      char piece[sizeof("<0xFF>")];
      std::snprintf(piece, sizeof(piece), "<0x%02X>", byte);
      steps.push_back({id_of(piece), 0});
    }
  }
  return steps;
}

int32_t PieceCache::id_of(std::string_view piece) {
  const std::string padded = std::string(piece).append(kWordPadding, '\0');
  const std::lock_guard lock(pieces_mutex_);
  return pieces_.add(hash_word(padded.data(), piece.size()));
}

std::span<const PieceCache::Step> PieceCache::Entries::steps_of(uint32_t word) const {
  return {steps.data() + starts[word].first_step, steps.data() + starts[word + 1].first_step};
}

std::string_view PieceCache::Entries::normalized_of(uint32_t word) const {
  const size_t first = starts[word].first_byte;
  return {normalized.data() + first, starts[word + 1].first_byte - first};
}

void PieceCache::Entries::add(std::span<const Step> word_steps, std::string_view text,
                              float largest_safe_sum) {
  steps.insert(steps.end(), word_steps.begin(), word_steps.end());
  normalized.insert(starts.back().first_byte, text);
  starts.back().largest_safe_sum = largest_safe_sum;
  starts.push_back({steps.size(), normalized.size() - kWordPadding, 0});
}

}  // namespace vsm
