// The pieces of each word, for a SentencePiece model whose pieces never cross a space.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <shared_mutex>

#include "text/unigram.h"
#include "text/word_ids.h"

namespace vsm {

// It only grows. Any number of threads may use it at once.
class PieceCache {
 public:
  // What the library makes of words that are new to the cache: for a unigram model their normalised
  // text, and for any other their pieces with spaces between. No lock is held during the call.
  using Library = std::function<std::vector<std::string>(const WordTable& words)>;

  // With `byte_fallback`, the unigram model spells unknown characters as pieces such as <0xE2>.
  PieceCache(std::span<const std::string> pieces, std::optional<Unigram> unigram,
             bool byte_fallback);

  // The ids of each text's pieces: first the model's, and then runs of unknown characters.
  LineIds split(std::span<const std::string_view> texts, const Library& library);

  // The pieces that have the ids from `first` on.
  std::vector<std::string> pieces(uint32_t first) const;

  // Roughly, the memory that the words take.
  size_t n_bytes() const;

 private:
  static constexpr int32_t kNoPiece = -1;

  // An addition to the line's score, a piece, or both.
  struct Step {
    int32_t piece;
    float score;
  };

  // A word's parts of `steps` and `normalized` end where the next word's start.
  struct Entry {
    size_t first_step;
    size_t first_byte;
    float largest_safe_sum;
  };

  struct Entries {
    std::vector<Entry> starts = {{}};
    std::vector<Step> steps;
    std::string normalized = std::string(kWordPadding, '\0');

    std::span<const Step> steps_of(uint32_t word) const;
    std::string_view normalized_of(uint32_t word) const;
    void add(std::span<const Step> word_steps, std::string_view text, float largest_safe_sum);
  };

  LineIds find_words(std::span<const std::string_view> texts, WordTable& new_words) const;
  std::vector<int32_t> add_words(const WordTable& words, std::span<const std::string> answers);
  void add_entry(std::string_view answer, Entries& entries);
  LineIds pieces_of(const LineIds& words);
  std::vector<Step> steps_along(std::span<const Unigram::Edge> path, std::string_view word);
  int32_t id_of(std::string_view piece);

  const std::optional<Unigram> unigram_;
  const bool byte_fallback_;

  mutable std::shared_mutex words_mutex_;
  WordTable words_;
  Entries entries_;
  size_t n_bytes_ = 0;

  mutable std::mutex pieces_mutex_;
  WordTable pieces_;
};

}  // namespace vsm
