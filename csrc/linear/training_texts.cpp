#include "linear/training_texts.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace vsm::linear {
namespace {

// Most words have fewer. Copying too many, and then over them, spares a branch on their number.
constexpr int64_t kRowsPerCopy = 32;

// Replaces the buckets of `ids`, from `first` on, by their rows.
void replace_buckets(std::vector<uint32_t>& ids, size_t first, std::span<const uint32_t> rows) {
  for (size_t i = first; i < ids.size(); ++i) ids[i] = rows[ids[i]];
}

void drop_missing(std::vector<uint32_t>& rows, size_t first) {
  rows.erase(std::remove(rows.begin() + first, rows.end(), TrainingTexts::kNoRow), rows.end());
}

}  // namespace

TrainingTexts::TrainingTexts(Sequences texts, std::string_view utf8, std::span<const int64_t> ends,
                             const NgramRules& rules)
    : texts_(texts), utf8_(utf8), ends_(ends), rules_(rules) {
  for (size_t word = 0; word < n_words(); ++word) {
    const std::string_view letters = letters_of(word);
    kinds_.push_back(letters == kEndOfText               ? Kind::kEnd
                     : letters.starts_with(kLabelPrefix) ? Kind::kLabel
                                                         : Kind::kWord);
    are_all_words_ &= kinds_.back() == Kind::kWord;
    hashes_.push_back(hash_token(letters));
  }
  hashes_.push_back(hash_token(kEndOfText));
}

std::string_view TrainingTexts::letters_of(size_t word) const {
  const int64_t start = word ? ends_[word - 1] : 0;
  return utf8_.substr(start, ends_[word] - start);
}

void TrainingTexts::find_subwords(size_t word, std::vector<uint32_t>& buckets) const {
  if (rules_.has_subwords() && word < n_words() && kinds_[word] == Kind::kWord) {
    add_subword_buckets(bytes_in(letters_of(word)), rules_.subwords, buckets);
  }
}

template <typename OnWord>
void TrainingTexts::each_word(size_t text, OnWord on_word) const {
  const size_t end = n_words();
  const bool are_all_words = are_all_words_;
  for (const uint32_t word : texts_[text]) {
    if (word >= end) throw std::invalid_argument("a word's id is out of range");
    if (are_all_words || kinds_[word] == Kind::kWord) {
      on_word(word);
    } else if (kinds_[word] == Kind::kEnd) {
      break;
    }
  }
  on_word(end);
}

void TrainingTexts::count_word_ngrams(std::span<float> counts) const {
  if (!rules_.has_word_ngrams()) return;
  std::vector<int32_t> hashes;
  std::vector<uint32_t> buckets;
  for (size_t text = 0; text < texts_.size(); ++text) {
    hashes.clear();
    buckets.clear();
    each_word(text, [&](size_t word) { hashes.push_back(hashes_[word]); });
    each_word_ngram(hashes, rules_, [&](uint32_t bucket) { buckets.push_back(bucket); });
    for (const uint32_t bucket : buckets) ++counts[bucket];
  }
}

void TrainingTexts::count_subwords(std::span<const int64_t> word_counts,
                                   std::span<float> counts) const {
  std::vector<uint32_t> buckets;
  for (size_t word = n_words(); word-- > 0;) {  // Small counts first, or rounding loses them.
    buckets.clear();
    find_subwords(word, buckets);
    for (const uint32_t bucket : buckets) counts[bucket] += word_counts[word];
  }
}

void TrainingTexts::set_rows(std::span<const uint32_t> of_words, std::vector<uint32_t> of_buckets) {
  bucket_rows_ = std::move(of_buckets);
  if (!rules_.has_subwords()) return word_rows_.assign(of_words.begin(), of_words.end());
  word_rows_.clear();
  word_offsets_.assign(1, 0);
  for (size_t word = 0; word < of_words.size(); ++word) {
    word_rows_.push_back(of_words[word]);
    const size_t first = word_rows_.size();
    find_subwords(word, word_rows_);
    replace_buckets(word_rows_, first, bucket_rows_);
    drop_missing(word_rows_, first - 1);
    word_offsets_.push_back(word_rows_.size());
  }
  word_rows_.resize(word_rows_.size() + kRowsPerCopy);
}

void TrainingTexts::add_rows_with_subwords(size_t text, std::vector<uint32_t>& rows) const {
  size_t n_rows = 0;
  each_word(text, [&](size_t word) {
    n_rows += word_offsets_[word + 1] - word_offsets_[word];
    __builtin_prefetch(&word_rows_[word_offsets_[word]]);
    __builtin_prefetch(&word_rows_[word_offsets_[word + 1]]);
  });
  size_t end = rows.size();
  rows.resize(end + n_rows + kRowsPerCopy);
  each_word(text, [&](size_t word) {
    const int64_t start = word_offsets_[word];
    const int64_t count = word_offsets_[word + 1] - start;
    for (int64_t at = 0; at < count; at += kRowsPerCopy) {
      std::memcpy(&rows[end + at], &word_rows_[start + at], kRowsPerCopy * sizeof(uint32_t));
    }
    end += count;
  });
  rows.resize(end);
}

void TrainingTexts::add_rows_of(size_t text, std::vector<uint32_t>& rows,
                                std::vector<int32_t>& hashes) const {
  if (rules_.has_subwords()) {
    add_rows_with_subwords(text, rows);
  } else {
    const size_t first = rows.size();
    rows.resize(first + texts_[text].size() + 1);
    uint32_t* end = &rows[first];
    each_word(text, [&](size_t word) { end += (*end = word_rows_[word]) != kNoRow; });
    rows.resize(end - rows.data());
  }
  if (!rules_.has_word_ngrams()) return;
  hashes.clear();
  each_word(text, [&](size_t word) { hashes.push_back(hashes_[word]); });
  const size_t first = rows.size();
  each_word_ngram(hashes, rules_, [&](uint32_t bucket) { rows.push_back(bucket); });
  replace_buckets(rows, first, bucket_rows_);
  drop_missing(rows, first);
}

}  // namespace vsm::linear
