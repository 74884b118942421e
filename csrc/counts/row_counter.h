// Co-occurrence counts, a row at a time. Places are sorted by their word, so each row is summed in
// a small array and comes out finished and in order. Weights are integers, so sums are exact.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace vsm {

constexpr int32_t kBreak =
    -1;  // Stands between sentences, and for a place with no word or context.

// The words that stay, with a kBreak before each of `sentence_starts`. Word w stays with a chance
// of chances[w] / 2^32, by a draw for its place in the corpus, and never if it is past the end.
std::vector<int32_t> thin_text(std::span<const int32_t> ids, int64_t first_place,
                               std::span<const int64_t> sentence_starts,
                               std::span<const int64_t> chances, uint64_t key);

struct CountedRows {
  std::vector<int64_t> lengths;
  std::vector<int32_t> columns;
  std::vector<int64_t> counts;
};

// words[i] meets contexts[i - d] and contexts[i + d] with weights[d - 1], up to a kBreak. With no
// weights, it meets contexts[i] once. The arrays must outlive the counter.
class RowCounter {
 public:
  struct Rules {
    std::vector<int64_t> weights;
    int32_t n_rows, n_columns;
    int32_t right_shift;  // Added to the columns of contexts on the right.
    int64_t n_old;        // Pairs among the first so many places have been counted already.
  };

  RowCounter(std::span<const int32_t> words, std::span<const int32_t> contexts, Rules rules);

  // Where each row's places start, and where the last ends.
  const std::vector<int64_t>& starts() const { return starts_; }

  // Any number of threads may call it.
  CountedRows count(int32_t first_row, int32_t end_row) const;

 private:
  void count_windows(int32_t first_row, int32_t end_row, CountedRows& rows) const;
  void count_own_contexts(int32_t row, CountedRows& rows) const;

  std::span<const int32_t> contexts_;
  Rules rules_;
  std::vector<int64_t> starts_;
  std::vector<uint32_t> places_;
};

}  // namespace vsm
