// The rules of mode="words", which docs/tokenizers.md describes. Saved models depend on them, so
// other rules need a mode with another name. No rule depends on the case of an ASCII letter.
#pragma once

#include <string_view>

#include "text/unicode.h"

namespace vsm {

// Finds the tokens in a stretch of UTF-8 text, in linear time.
class WordScanner {
 public:
  // `classes` is character_classes(). `end` points to ASCII white space, and 8 bytes from there on
  // must be readable.
  WordScanner(const CharacterClass* classes, const char* begin, const char* end)
      : classes_(classes), begin_(begin), end_(end), at_(begin) {}

  // The next token, or an empty view if none is left.
  std::string_view next();
  bool is_done() const { return at_ >= end_; }

 private:
  struct Character {
    char32_t code;
    CharacterClass type;
    const char* end;
  };

  Character character_at(const char* at) const;
  Character character_before(const char* at) const;
  bool starts_run(const char* at) const;

  // Each returns the end of what starts at `at`. Those that may find nothing then return null.
  const char* past_token(const char* at, Character first) const;
  const char* past_marks(const char* at) const;
  const char* past_run(const char* at) const;
  const char* past_word_or_address(const char* at) const;
  const char* past_hashtag(const char* at) const;
  const char* past_emoji(Character first) const;
  const char* past_url_tail(const char* at) const;

  // The same for what starts with a run of letters and digits, given the end of that run.
  const char* past_word(const char* run_end) const;
  const char* past_url(const char* at, const char* run_end) const;
  const char* past_email(const char* run_end) const;
  template <typename IsLastLabel>
  const char* past_host(const char* run_end, IsLastLabel is_last_label) const;

  const CharacterClass* classes_;
  const char* begin_;
  const char* end_;
  const char* at_;
};

}  // namespace vsm
