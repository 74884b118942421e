#include "text/pairs.h"

#include <bit>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace vsm {

std::vector<CountedPair> frequent_pairs(const Sentences& text, int32_t first,
                                        std::span<const int64_t> counts, int32_t n_words,
                                        int64_t min_count) {
  std::vector<int64_t> starts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  std::vector<int64_t> ends = starts;
  std::vector<int32_t> followers(starts.back());
  for (size_t sentence = 1; sentence < text.offsets.size(); ++sentence) {
    for (int64_t at = text.offsets[sentence - 1]; at + 1 < text.offsets[sentence]; ++at) {
      const uint32_t row = static_cast<uint32_t>(text.ids[at]) - first, next = text.ids[at + 1];
      if (row >= counts.size() || next >= static_cast<uint32_t>(n_words)) continue;
      if (ends[row] >= starts[row + 1]) throw std::invalid_argument("a word's count is too low");
      followers[ends[row]++] = static_cast<int32_t>(next);
    }
  }
  std::vector<CountedPair> pairs;
  std::vector<int64_t> sums(n_words);
  for (size_t row = 0; row < counts.size(); ++row) {
    const std::span own(followers.data() + starts[row], followers.data() + ends[row]);
    for (const int32_t next : own) ++sums[next];
    for (const int32_t next : own) {
      const int64_t count = std::exchange(sums[next], 0);
      if (count >= min_count) pairs.push_back({first + static_cast<int64_t>(row), next, count});
    }
  }
  return pairs;
}

PairJoiner::PairJoiner(std::span<const int32_t> left, std::span<const int32_t> right,
                       std::span<const int32_t> joined)
    : slots_(std::bit_ceil(4 * left.size() + 1)) {
  for (size_t i = 0; i < left.size(); ++i) {
    slots_[place_of(left[i], right[i])] = {left[i], right[i], joined[i]};
  }
}

size_t PairJoiner::place_of(int32_t left, int32_t right) const {
  const uint64_t both = uint64_t{static_cast<uint32_t>(left)} << 32 | static_cast<uint32_t>(right);
  for (size_t at = both * 0x9E3779B97F4A7C15 >> 32;; ++at) {
    const Slot& slot = slots_[at &= slots_.size() - 1];
    if (slot.joined < 0 || (slot.left == left && slot.right == right)) return at;
  }
}

EncodedText PairJoiner::join(const Sentences& text) const {
  EncodedText result;
  result.ids.reserve(text.offsets.back() - text.offsets.front());
  for (size_t sentence = 1; sentence < text.offsets.size(); ++sentence) {
    const int64_t end = text.offsets[sentence];
    for (int64_t at = text.offsets[sentence - 1]; at < end; ++at) {
      const int32_t word = text.ids[at];
      const int32_t joined = at + 1 < end ? slots_[place_of(word, text.ids[at + 1])].joined : -1;
      result.ids.push_back(joined < 0 ? word : joined);
      at += joined >= 0;
    }
    result.line_ends.push_back(std::ssize(result.ids));
  }
  return result;
}

}  // namespace vsm
