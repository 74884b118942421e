#include "ngram/arpa.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "text/ascii.h"
#include "text/numbers.h"

namespace vsm::ngram {
namespace {

constexpr size_t kMostNumberBytes = 16;  // Of a float in its shortest form.

// The fields of lines that end in LF, and are followed by kWordPadding readable bytes.
class Fields {
 public:
  explicit Fields(const char* text) : at_(text) {}

  const char* position() const { return at_; }

  // Empty at the end of the line.
  std::string_view take() {
    while (*at_ != '\n' && is_space(*at_)) ++at_;
    const char* const start = at_;
    for (skip_printable(); !is_space(*at_); skip_printable()) ++at_;
    return {start, static_cast<size_t>(at_ - start)};
  }

  void start_next_line() { ++at_; }

 private:
  // Moves to the first byte that is a space or below, looking at eight at a time.
  void skip_printable() {
    constexpr uint64_t kOnes = 0x0101010101010101;
    while (true) {
      uint64_t bytes;
      std::memcpy(&bytes, at_, 8);
      const uint64_t low_bytes = (bytes - kOnes * (' ' + 1)) & ~bytes & kOnes * 0x80;
      at_ += std::countr_zero(low_bytes) / 8;
      if (low_bytes) return;
    }
  }

  const char* at_;
};

bool parse_number(std::string_view field, float& number) {
  double wide = 0;
  if (!parse_whole(field, wide) || std::isnan(wide)) return false;
  number = wide < -1e30 ? -99 : std::min(wide, 1e30);  // -99 is ARPA's zero.
  return true;
}

// A row whose words are on their way from memory.
struct PendingRow {
  const char* line;
  size_t n_lines_before;
  float probability, backoff;
};

class RowParser {
 public:
  RowParser(std::string_view lines, int order, const WordTable& words)
      : text_(std::string(lines).append(1, '\n').append(kWordPadding, '\0')),
        end_(text_.data() + lines.size()),
        order_(order),
        words_(words),
        hashed_(kRowsAtOnce * order) {}

  ArpaRows parse() && {
    Fields fields(text_.data());
    bool is_row = true;
    const char* stop = end_;
    while (is_row && fields.position() < end_) {
      pending_.clear();
      while (is_row && pending_.size() < kRowsAtOnce && fields.position() < end_) {
        const char* const line = fields.position();
        is_row = split_line(fields);
        if (!is_row) stop = line;
      }
      for (size_t i = 0; i < pending_.size(); ++i) {
        if (add(pending_[i], &hashed_[i * order_])) continue;
        stop = pending_[i].line;
        rows_.n_lines_read = pending_[i].n_lines_before;
        is_row = false;
        break;
      }
    }
    rows_.bytes_read = stop - text_.data();
    rows_.words.resize(rows_.probabilities.size() * order_);
    return std::move(rows_);
  }

 private:
  static constexpr size_t kRowsAtOnce = 16;

  bool split_line(Fields& fields) {
    PendingRow row = {fields.position(), rows_.n_lines_read, 0, 0};
    if (const std::string_view first = fields.take(); !first.empty()) {
      if (!parse_number(first, row.probability)) return false;
      for (HashedWord& hashed : std::span(&hashed_[pending_.size() * order_], order_)) {
        const std::string_view word = fields.take();
        if (word.empty()) return false;
        hashed = hash_word(word.data(), word.size());
        words_.prefetch(hashed);
      }
      const std::string_view last = fields.take();
      if (!last.empty() && !(parse_number(last, row.backoff) && fields.take().empty()))
        return false;
      pending_.push_back(row);
    }
    fields.start_next_line();
    ++rows_.n_lines_read;
    return true;
  }

  bool add(const PendingRow& row, const HashedWord* hashed) {
    const uint32_t end = words_.size() - 3;
    const uint32_t start = words_.size() - 1;
    bool can_occur = true;
    for (size_t i = 0; i < order_; ++i) {
      const uint32_t id = words_.find(hashed[i]);
      if (id == WordTable::kAbsent) return false;
      if ((id == start && i > 0) || (id == end && i + 1 < order_)) can_occur = false;
      rows_.words.push_back(id == start ? end : id);
    }
    ++rows_.n_rows_read;
    if (can_occur) {
      rows_.probabilities.push_back(row.probability);
      rows_.backoffs.push_back(row.backoff);
    } else {
      rows_.words.resize(rows_.words.size() - order_);
    }
    return true;
  }

  const std::string text_;
  const char* const end_;
  const size_t order_;
  const WordTable& words_;
  std::vector<HashedWord> hashed_;
  std::vector<PendingRow> pending_;
  ArpaRows rows_;
};

char* put_number(char* text, float number) {
  return std::to_chars(text, text + kMostNumberBytes, number).ptr;
}

// It reads and writes up to kWordPadding bytes past the word.
char* put_word(char* text, std::string_view word) {
  for (size_t at = 0; at < word.size(); at += 8) std::memcpy(text + at, word.data() + at, 8);
  return text + word.size();
}

// Back-offs have few distinct values, so their digits are remembered.
class BackoffPrinter {
 public:
  char* put(char* text, float number) {
    const uint32_t bits = std::bit_cast<uint32_t>(number);
    Printed& printed = recent_[bits * 0x9E3779B1u >> 24];
    if (printed.bits != bits || printed.size == 0) {
      printed.bits = bits;
      printed.size = put_number(printed.digits, number) - printed.digits;
    }
    std::memcpy(text, printed.digits, kMostNumberBytes);
    return text + printed.size;
  }

 private:
  struct Printed {
    uint32_t bits, size;
    char digits[kMostNumberBytes];
  };

  Printed recent_[256] = {};
};

}  // namespace

ArpaRows parse_arpa_rows(std::string_view lines, int order, const WordTable& words) {
  return RowParser(lines, order, words).parse();
}

std::string format_arpa_rows(const uint32_t* rows, int order, std::span<const float> probabilities,
                             const float* backoffs, const WordTable& words) {
  const uint32_t end = words.size() - 3;
  const uint32_t start = words.size() - 1;
  size_t most_bytes = probabilities.size() * 2 * (kMostNumberBytes + 1) + kWordPadding;
  for (const uint32_t id : std::span(rows, probabilities.size() * order)) {
    if (id >= words.size()) throw std::invalid_argument("a word is out of range");
    most_bytes += words.word(id).size() + 1;
  }
  std::string text(most_bytes, '\0');
  char* at = text.data();
  BackoffPrinter printer;
  for (size_t row = 0; row < probabilities.size(); ++row, rows += order) {
    at = put_number(at, probabilities[row]);
    *at++ = '\t';
    at = put_word(at, words.word(order > 1 && rows[0] == end ? start : rows[0]));
    for (int i = 1; i < order; ++i) {
      *at++ = ' ';
      at = put_word(at, words.word(rows[i]));
    }
    if (backoffs) {
      *at++ = '\t';
      at = printer.put(at, backoffs[row]);
    }
    *at++ = '\n';
  }
  text.resize(at - text.data());
  return text;
}

}  // namespace vsm::ngram
