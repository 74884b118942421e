#include "ngram/arpa.h"

#include <stdexcept>

#include "ngram/arpa_numbers.h"
#include "text/ascii.h"

namespace vsm::ngram {
namespace {

constexpr size_t kPadding = std::max(kMostNumberBytes, ArpaWords::kPadding);

// The fields of lines that end in LF, and are followed by kPadding readable bytes.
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
  // Moves to the first byte that is a space or below, looking at sixteen at a time.
  void skip_printable() {
    const auto n_printable = [](const char* text) {
      uint64_t bytes;
      std::memcpy(&bytes, text, 8);
      return std::countr_zero((bytes - kEachByte * (' ' + 1)) & ~bytes & kEachByte * 0x80) / 8;
    };
    for (int count = 16; count == 16; at_ += count) {
      count = n_printable(at_);
      count += count / 8 * n_printable(at_ + 8);
    }
  }

  const char* at_;
};

// A row whose words are on their way from memory.
struct PendingRow {
  const char* line;
  size_t n_lines_before;
  float probability, backoff;
};

std::string padded(std::string_view lines) {
  std::string text;
  text.reserve(lines.size() + 1 + kPadding);
  text.append(lines).append(1, '\n').append(kPadding, '\0');
  return text;
}

class RowParser {
 public:
  RowParser(std::string_view lines, int order, const ArpaWords& words)
      : text_(padded(lines)),
        end_(text_.data() + lines.size()),
        order_(order),
        words_(words),
        lookups_(kRowsAtOnce * order) {
    const size_t usual_n_rows = lines.size() / (8 + 4 * order_);
    rows_.words.reserve(usual_n_rows * order_);
    rows_.probabilities.reserve(usual_n_rows);
    rows_.backoffs.reserve(usual_n_rows);
  }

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
        if (add(pending_[i], &lookups_[i * order_])) continue;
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
  using Lookup = ArpaWords::Lookup;

  static constexpr size_t kRowsAtOnce = 16;

  bool split_line(Fields& fields) {
    PendingRow row = {fields.position(), rows_.n_lines_read, 0, 0};
    if (const std::string_view first = fields.take(); !first.empty()) {
      if (!parse_arpa_number(first, row.probability)) return false;
      for (Lookup& lookup : std::span(&lookups_[pending_.size() * order_], order_)) {
        const std::string_view word = fields.take();
        if (word.empty()) return false;
        lookup = words_.start_lookup(word);
      }
      const std::string_view last = fields.take();
      if (!last.empty() && !(parse_arpa_number(last, row.backoff) && fields.take().empty()))
        return false;
      pending_.push_back(row);
    }
    fields.start_next_line();
    ++rows_.n_lines_read;
    return true;
  }

  bool add(const PendingRow& row, const Lookup* lookups) {
    const uint32_t end = words_.end();
    const uint32_t start = words_.start();
    bool can_occur = true;
    for (size_t i = 0; i < order_; ++i) {
      const uint32_t id = words_.finish(lookups[i]);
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
  const ArpaWords& words_;
  std::vector<Lookup> lookups_;
  std::vector<PendingRow> pending_;
  ArpaRows rows_;
};

}  // namespace

ArpaRows parse_arpa_rows(std::string_view lines, int order, const ArpaWords& words) {
  return RowParser(lines, order, words).parse();
}

std::vector<char> format_arpa_rows(const uint32_t* rows, int order,
                                   std::span<const float> probabilities, const float* backoffs,
                                   const ArpaWords& words) {
  constexpr size_t kRowsAhead = 16;
  uint32_t highest = 0;
  for (const uint32_t id : std::span(rows, probabilities.size() * order)) {
    highest = std::max(highest, id);
  }
  if (highest >= words.size()) throw std::invalid_argument("a word is out of range");
  const size_t most_row_bytes =
      2 * (kMostNumberBytes + 1) + order * (words.longest_size() + 1) + kPadding;
  std::vector<char> text(probabilities.size() * (22 + 6 * order));
  char* at = text.data();
  for (size_t row = 0; row < probabilities.size(); ++row, rows += order) {
    if (const size_t size = at - text.data(); size + most_row_bytes > text.size()) {
      text.resize(size + size / 2 + most_row_bytes);
      at = text.data() + size;
    }
    if (row + kRowsAhead < probabilities.size()) {
      for (int i = 0; i < order; ++i) words.prefetch_spelling(rows[kRowsAhead * order + i]);
    }
    at = put_arpa_number(at, probabilities[row]);
    *at++ = '\t';
    at = words.put(at, order > 1 && rows[0] == words.end() ? words.start() : rows[0]);
    for (int i = 1; i < order; ++i) {
      *at++ = ' ';
      at = words.put(at, rows[i]);
    }
    if (backoffs) {
      *at++ = '\t';
      at = put_arpa_number(at, backoffs[row]);
    }
    *at++ = '\n';
  }
  text.resize(at - text.data());
  return text;
}

}  // namespace vsm::ngram
