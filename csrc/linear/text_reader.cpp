#include "linear/text_reader.h"

#include <algorithm>
#include <stdexcept>

namespace vsm::linear {
namespace {

constexpr size_t kMostBytesKnown = 32 << 20;  // Beyond this, a reader forgets its words.
constexpr size_t kBytesPerEntry = 64;         // What a word takes beside its letters and its sum.
constexpr size_t kTokensAtOnce = 512;
constexpr size_t kSlotsAhead = 8;

std::string_view letters_of(const HashedWord& token) { return {token.bytes, token.size}; }

const HashedWord& end_of_text() {
  static const std::string kPadded = std::string(kEndOfText).append(kWordPadding, '\0');
  static const HashedWord kToken = hash_word(kPadded.data(), kEndOfText.size());
  return kToken;
}

}  // namespace

int64_t Features::add_rows_of(const HashedWord& token, std::vector<uint32_t>& rows) const {
  const std::string_view letters = letters_of(token);
  const uint32_t id = dictionary.find(token);
  const bool is_known = id != WordTable::kAbsent;
  if (is_known ? id >= n_words : letters.starts_with(kLabelPrefix)) return -1;
  if (is_known) rows.push_back(id);
  if (!rules.has_subwords() || letters == kEndOfText) return is_known;
  const size_t first = rows.size();
  add_subword_buckets(bytes_in(letters), rules.subwords, rows);
  return is_known + buckets.replace(rows, first);
}

int64_t Features::add_ngram_rows(std::span<const int32_t> hashes,
                                 std::vector<uint32_t>& rows) const {
  const size_t first = rows.size();
  each_word_ngram(hashes, rules, [&](uint32_t bucket) { rows.push_back(bucket); });
  return buckets.replace(rows, first);
}

TextReader::TextReader(const Features& features, const InputRows& rows, const Kernels& kernels)
    : features_(features),
      rows_(rows),
      kernels_(kernels),
      stride_(rows.dim <= 4 ? 4 : padded(rows.dim)),
      sum_(padded(rows.dim)),
      total_(padded(rows.dim)) {}

// As in fastText, the text ends with kEndOfText, or where it holds that token.
void TextReader::split(const Text& text) {
  tokens_.clear();
  const HashedWord end = end_of_text();
  bool has_ended = false;
  const auto add_token = [&](const char* bytes, size_t size) {
    const HashedWord token = hash_word(bytes, size);
    has_ended |= token.head == end.head && token.size == end.size;
    if (!has_ended) tokens_.push_back(token);
  };
  if (text.is_split) {
    buffer_.assign(text.bytes).append(kWordPadding, '\0');
    for (size_t start = 0; start < text.bytes.size();) {
      const size_t stop = buffer_.find('\0', start);
      if (stop > start) add_token(&buffer_[start], stop - start);
      start = stop + 1;
    }
  } else {
    if (!features_.splitter) throw std::invalid_argument("this model takes lists of tokens");
    std::string_view bytes = text.bytes;
    if (bytes.find('\0') != bytes.npos) {
      without_zeros_.assign(bytes);
      std::replace(without_zeros_.begin(), without_zeros_.end(), '\0', ' ');
      bytes = without_zeros_;
    }
    features_.splitter->split(bytes, buffer_, add_token, [] {});
  }
  if (text.has_end || has_ended) tokens_.push_back(end);
}

uint32_t TextReader::remember(const HashedWord& token) {
  features_.dictionary.prefetch(token);
  const size_t id = words_.size();
  word_sums_.resize((id + 1) * stride_);
  const int32_t hash = features_.rules.has_word_ngrams() ? hash_token(letters_of(token)) : 0;
  row_ids_.clear();
  const int64_t n_rows = features_.add_rows_of(token, row_ids_);
  rows_.sum(row_ids_, word_sums_.data() + id * stride_);
  words_.push_back({static_cast<int32_t>(n_rows), hash});
  n_bytes_known_ += token.size + stride_ * sizeof(float) + kBytesPerEntry;
  return known_.add(token);
}

void TextReader::add_sum_to_total() {
  for (size_t i = 0; i < sum_.size(); ++i) total_[i] += sum_[i];
}

const float* TextReader::mean_of(const Text& text) {
  split(text);
  std::fill(total_.begin(), total_.end(), 0.0f);
  hashes_.clear();
  int64_t n_rows = 0;
  for (size_t first = 0; first < tokens_.size(); first += kTokensAtOnce) {
    if (n_bytes_known_ > kMostBytesKnown) {
      known_ = {};
      words_.clear();
      n_bytes_known_ = 0;
    }
    const size_t count = std::min(kTokensAtOnce, tokens_.size() - first);
    const HashedWord* const tokens = &tokens_[first];
    word_ids_.resize(count);
    for (size_t i = 0; i < std::min(kSlotsAhead, count); ++i) known_.prefetch(tokens[i]);
    for (size_t i = 0; i < count; ++i) {
      if (i + kSlotsAhead < count) known_.prefetch(tokens[i + kSlotsAhead]);
      const uint32_t id = known_.find(tokens[i]);
      word_ids_[i] = id == WordTable::kAbsent ? remember(tokens[i]) : id;
      __builtin_prefetch(&words_[word_ids_[i]]);
      __builtin_prefetch(word_sums_.data() + size_t{word_ids_[i]} * stride_);
    }
    for (const uint32_t id : word_ids_) {
      const Word word = words_[id];
      if (word.n_rows < 0) continue;
      n_rows += word.n_rows;
      if (features_.rules.has_word_ngrams()) hashes_.push_back(word.hash);
    }
    const Table sums = {reinterpret_cast<const char*>(word_sums_.data()), int64_t{stride_} * 4,
                        stride_};
    kernels_.sum_rows(sums, word_ids_.data(), count, sum_.data());
    add_sum_to_total();
  }
  if (features_.rules.has_word_ngrams()) {
    row_ids_.clear();
    n_rows += features_.add_ngram_rows(hashes_, row_ids_);
    rows_.sum(row_ids_, sum_.data());
    add_sum_to_total();
  }
  const float share = 1.0 / std::max<int64_t>(n_rows, 1);
  for (float& value : total_) value *= share;
  return total_.data();
}

std::vector<uint32_t> TextReader::rows_of(const Text& text) {
  split(text);
  std::vector<uint32_t> rows;
  hashes_.clear();
  for (const HashedWord& token : tokens_) {
    if (features_.add_rows_of(token, rows) >= 0) hashes_.push_back(hash_token(letters_of(token)));
  }
  features_.add_ngram_rows(hashes_, rows);
  return rows;
}

}  // namespace vsm::linear
