#include "text/encoder.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "cpu/threads.h"
#include "text/ascii.h"

namespace vsm {
namespace {

constexpr size_t kSmallestPiece = 1 << 16;

uint32_t token_size(size_t size) {
  if (size > INT32_MAX) throw std::length_error("a token is longer than 2 GiB");
  return static_cast<uint32_t>(size);
}

// The position just past the first white space from `at` on.
size_t past_space(std::string_view text, size_t at) {
  while (at < text.size() && !is_space(text[at++])) {
  }
  return at;
}

}  // namespace

Encoder::Encoder(Splitter splitter, int threads)
    : splitter_(std::move(splitter)), pieces_(std::max(threads, 1)) {}

void Encoder::add_text(std::string_view block) {
  size_t whole = block.size();
  while (whole > 0 && !is_space(block[whole - 1])) --whole;
  if (whole > 0) {
    const size_t rest = past_space(block, 0);
    encode(held_back_.append(block, 0, rest));
    encode(block.substr(rest, whole - rest));
    held_back_.clear();
  }
  held_back_.append(block, whole);
}

void Encoder::add_token(std::string_view token) {
  std::string& padded = pieces_[0].buffer;
  padded.assign(token).append(kWordPadding, ' ');
  const uint32_t id = words_.add(hash_word(padded.data(), token_size(token.size())));
  counts_.resize(words_.size());
  ++counts_[id];
  encoded_.ids.push_back(id);
  ++n_tokens_;
}

EncodedText Encoder::take() { return std::exchange(encoded_, {}); }

// Threads only read the table. The few words that it lacks are added afterwards, in order.
void Encoder::encode(std::string_view text) {
  const size_t count = std::clamp<size_t>(text.size() / kSmallestPiece, 1, pieces_.size());
  const auto cut = [&](size_t i) { return i ? past_space(text, text.size() * i / count) : 0; };
  run_threads(static_cast<int>(count), [&](int i) {
    const size_t begin = cut(i);
    look_up(text.substr(begin, cut(i + 1) - begin), pieces_[i]);
  });
  for (size_t i = 0; i < count; ++i) merge(pieces_[i]);
}

void Encoder::look_up(std::string_view text, Piece& piece) const {
  auto& [ids, line_ends] = piece.encoded;
  ids.clear();
  line_ends.clear();
  piece.new_words.clear();

  // Words wait in a batch while their slots are fetched.
  constexpr size_t kBatch = 64;
  HashedWord batch[kBatch];
  size_t waiting = 0;
  const auto flush = [&] {
    for (size_t i = 0; i < waiting; ++i) {
      const uint32_t id = words_.find(batch[i]);
      if (id == WordTable::kAbsent) piece.new_words.push_back({batch[i], piece.encoded.ids.size()});
      piece.encoded.ids.push_back(id);
    }
    waiting = 0;
  };
  splitter_.split(
      text, piece.buffer,
      [&](const char* bytes, size_t size) {
        batch[waiting] = hash_word(bytes, token_size(size));
        words_.prefetch(batch[waiting]);
        if (++waiting == kBatch) flush();
      },
      [&] { piece.encoded.line_ends.push_back(piece.encoded.ids.size() + waiting); });
  flush();
}

void Encoder::merge(Piece& piece) {
  auto& [ids, line_ends] = piece.encoded;
  for (const auto& [word, index] : piece.new_words) ids[index] = words_.add(word);
  counts_.resize(words_.size());
  for (const uint32_t id : ids) ++counts_[id];
  for (const int64_t end : line_ends) encoded_.line_ends.push_back(n_tokens_ + end);
  encoded_.ids.insert(encoded_.ids.end(), ids.begin(), ids.end());
  n_tokens_ += static_cast<int64_t>(ids.size());
}

}  // namespace vsm
