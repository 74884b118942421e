#include "ngram/smoothing.h"

#include "ngram/search.h"

namespace vsm::ngram {
namespace {

struct Words {
  const uint32_t* words;

  uint32_t operator[](uint32_t i) const { return words[i]; }
  void prefetch(uint32_t i) const { __builtin_prefetch(words + i); }
};

}  // namespace

void find_children(std::span<const uint32_t> starts, const uint32_t* words,
                   std::span<const uint32_t> parents, const uint32_t* wanted, uint32_t* found) {
  const size_t n_parents = starts.size() - 1;
  Search searches[kSearchesAtOnce];
  for (size_t first = 0; first < parents.size(); first += kSearchesAtOnce) {
    const size_t count = std::min(kSearchesAtOnce, parents.size() - first);
    for (size_t i = 0; i < count; ++i) {
      const size_t coming = parents[std::min(first + i + kSearchesAtOnce, parents.size() - 1)];
      __builtin_prefetch(&starts[std::min(coming, n_parents)]);
      const size_t parent = std::min<size_t>(parents[first + i], n_parents);
      const uint32_t end = starts[std::min(parent + 1, n_parents)];
      searches[i] = {starts[parent], end - starts[parent], wanted[first + i]};
    }
    search_all(Words{words}, searches, count);
    for (size_t i = 0; i < count; ++i) found[first + i] = searches[i].first;
  }
}

void count_suffixes(std::span<const uint32_t> suffixes, int64_t* counts) {
  constexpr size_t kAhead = 48;
  for (size_t i = 0; i < suffixes.size(); ++i) {
    __builtin_prefetch(counts + suffixes[std::min(i + kAhead, suffixes.size() - 1)]);
    ++counts[suffixes[i]];
  }
}

void interpolate(std::span<const uint32_t> starts, const SmoothedLevel& level,
                 const Smoothing& smoothing, float* shares) {
  constexpr uint64_t kAhead = 32;
  const auto discount = [&](int64_t count) {
    return smoothing.discounts[std::clamp<int64_t>(count, 1, 3) - 1];
  };
  for (size_t context = 0; context + 1 < starts.size(); ++context) {
    const uint64_t first = starts[context];
    const uint64_t end = starts[context + 1];
    double spare = smoothing.per_word * (end - first);
    double total = spare;
    for (uint64_t i = first; i < end; ++i) {
      total += level.counts[i];
      spare += level.is_kept && !level.is_kept[i] ? level.counts[i] : discount(level.counts[i]);
    }
    shares[context] = first == end ? 1 : spare / total;
    for (uint64_t i = first; i < end; ++i) {
      __builtin_prefetch(level.below +
                         level.suffixes[std::min<uint64_t>(i + kAhead, starts.back() - 1)]);
      const double own = level.counts[i] - discount(level.counts[i]);
      level.probabilities[i] = (own + spare * level.below[level.suffixes[i]]) / total;
    }
  }
}

}  // namespace vsm::ngram
