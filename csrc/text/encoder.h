// Text to ids, a block at a time, with the words counted on the way.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "text/splitter.h"
#include "text/word_table.h"

namespace vsm {

struct EncodedText {
  std::vector<uint32_t> ids;
  std::vector<int64_t> line_ends;  // Counted in tokens from the start of the whole text.
};

// Words are numbered in order of first occurrence, whatever the number of threads.
class Encoder {
 public:
  Encoder(Splitter splitter, int threads);

  // A block may stop inside a token, which is then held back. The last must end with white space.
  void add_text(std::string_view block);

  // For text that is split already. A token may hold any bytes.
  void add_token(std::string_view token);
  void end_line() { encoded_.line_ends.push_back(n_tokens_); }

  // Hands over what has been encoded since the last call.
  EncodedText take();

  // Forgets the words and their counts, and frees their memory.
  void clear() { *this = Encoder(splitter_, static_cast<int>(pieces_.size())); }

  const WordTable& words() const { return words_; }
  const std::vector<int64_t>& counts() const { return counts_; }

 private:
  struct NewWord {
    HashedWord word;
    size_t index;  // Into the piece's ids.
  };

  // One thread's share of a block. Its line ends count from its own start.
  struct alignas(64) Piece {
    std::string buffer;
    EncodedText encoded;
    std::vector<NewWord> new_words;
  };

  void encode(std::string_view text);
  void look_up(std::string_view text, Piece& piece) const;
  void merge(Piece& piece);

  Splitter splitter_;
  WordTable words_;
  std::vector<int64_t> counts_;
  std::vector<Piece> pieces_;
  std::string held_back_;
  EncodedText encoded_;
  int64_t n_tokens_ = 0;
};

}  // namespace vsm
