#include "counts/row_counter.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "common/random.h"

namespace vsm {
namespace {

// Sums for one row, which remembers the columns that it has touched.
class Accumulator {
 public:
  explicit Accumulator(size_t n_columns)
      : sums_(n_columns), touched_(n_columns + 1), marks_((n_columns + 63) / 64) {}

  void add(int32_t column, int64_t weight) {
    touched_[n_touched_] = column;
    n_touched_ += sums_[column] == 0;
    sums_[column] += weight;
  }

  void move_to(CountedRows& rows) {
    const std::span columns(touched_.data(), std::exchange(n_touched_, 0));
    put_in_order(columns);
    rows.lengths.push_back(columns.size());
    rows.columns.insert(rows.columns.end(), columns.begin(), columns.end());
    for (const int32_t column : columns) rows.counts.push_back(std::exchange(sums_[column], 0));
  }

 private:
  void put_in_order(std::span<int32_t> columns) {
    if (columns.size() * 16 < marks_.size()) return std::ranges::sort(columns), void();
    for (const int32_t column : columns) marks_[column / 64] |= uint64_t{1} << column % 64;
    auto next = columns.begin();
    for (size_t at = 0; at < marks_.size(); ++at) {
      for (uint64_t bits = std::exchange(marks_[at], 0); bits; bits &= bits - 1) {
        *next++ = 64 * at + std::countr_zero(bits);
      }
    }
  }

  std::vector<int64_t> sums_;
  std::vector<int32_t> touched_;
  size_t n_touched_ = 0;
  std::vector<uint64_t> marks_;
};

}  // namespace

std::vector<int32_t> thin_text(std::span<const int32_t> ids, int64_t first_place,
                               std::span<const int64_t> sentence_starts,
                               std::span<const int64_t> chances, uint64_t key) {
  std::vector<int32_t> kept(ids.size() + sentence_starts.size());
  const bool draws = std::ranges::any_of(chances, [](int64_t chance) { return chance >> 32 == 0; });
  size_t size = 0, sentence = 0;
  for (size_t i = 0; i < ids.size(); ++i) {
    const int64_t place = first_place + i;
    while (sentence < sentence_starts.size() && sentence_starts[sentence] <= place) {
      kept[size++] = kBreak, ++sentence;
    }
    const bool is_known = static_cast<uint32_t>(ids[i]) < chances.size();
    const auto stays = [&] {
      return static_cast<int64_t>(random_bits(key, place) >> 32) < (is_known ? chances[ids[i]] : 0);
    };
    kept[size] = ids[i];
    size += draws ? stays() : is_known;
  }
  kept.resize(size);
  return kept;
}

RowCounter::RowCounter(std::span<const int32_t> words, std::span<const int32_t> contexts,
                       Rules rules)
    : contexts_(contexts), rules_(std::move(rules)), starts_(rules_.n_rows + 1) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] < kBreak || words[i] >= rules_.n_rows || contexts[i] < kBreak ||
        contexts[i] >= rules_.n_columns - rules_.right_shift) {
      throw std::invalid_argument("a word or a context is out of range");
    }
    if (words[i] != kBreak) ++starts_[words[i] + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  places_.resize(starts_.back());
  std::vector<uint32_t> next(starts_.begin(), starts_.end());
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] != kBreak) places_[next[words[i]]++] = i;
  }
}

CountedRows RowCounter::count(int32_t first_row, int32_t end_row) const {
  CountedRows rows;
  if (!rules_.weights.empty()) return count_windows(first_row, end_row, rows), rows;
  for (int32_t row = first_row; row < end_row; ++row) count_own_contexts(row, rows);
  return rows;
}

void RowCounter::count_windows(int32_t first_row, int32_t end_row, CountedRows& rows) const {
  constexpr int64_t kAhead = 12;
  Accumulator sums(rules_.n_columns);
  const int64_t* const weights = rules_.weights.data();
  const int64_t window = rules_.weights.size(), size = contexts_.size(), n_old = rules_.n_old;
  const int32_t* const contexts = contexts_.data();
  const int32_t shift = rules_.right_shift;
  for (int32_t row = first_row; row < end_row; ++row) {
    for (int64_t at = starts_[row]; at < starts_[row + 1]; ++at) {
      const int64_t coming = places_[std::min<int64_t>(at + kAhead, places_.size() - 1)];
      __builtin_prefetch(contexts + std::max<int64_t>(coming - window, 0));
      __builtin_prefetch(contexts + std::min(coming + window, size));
      const int64_t place = places_[at];
      const int64_t left = place < n_old ? 0 : std::min(window, place);
      for (int64_t d = 1; d <= left && contexts[place - d] != kBreak; ++d) {
        sums.add(contexts[place - d], weights[d - 1]);
      }
      const int64_t right = std::min(window, size - 1 - place);
      for (int64_t d = 1; d <= right && contexts[place + d] != kBreak; ++d) {
        if (place + d >= n_old) sums.add(contexts[place + d] + shift, weights[d - 1]);
      }
    }
    sums.move_to(rows);
  }
}

// There may be as many such contexts as tokens, so they are sorted instead of summed in an array.
void RowCounter::count_own_contexts(int32_t row, CountedRows& rows) const {
  std::vector<int32_t> found;
  for (int64_t at = starts_[row]; at < starts_[row + 1]; ++at) {
    if (contexts_[places_[at]] != kBreak) found.push_back(contexts_[places_[at]]);
  }
  std::ranges::sort(found);
  rows.lengths.push_back(0);
  for (size_t i = 0; i < found.size(); ++i) {
    if (i == 0 || found[i] != found[i - 1]) {
      rows.columns.push_back(found[i]), rows.counts.push_back(0), ++rows.lengths.back();
    }
    ++rows.counts.back();
  }
}

}  // namespace vsm
