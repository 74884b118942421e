#include "ngram/sorting.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <stdexcept>

namespace vsm::ngram {
namespace {

// Only the highest `n_bits` of the keys may differ.
void sort_by_key(std::span<Record> records, int n_bits, std::vector<Record>& scratch) {
  constexpr int kDigitBits = 11;
  constexpr size_t kFewest = 400;
  constexpr size_t kMost = 1 << 21;  // The scratch space is outside the memory budget.
  if (records.size() < kFewest || records.size() > kMost) {
    std::ranges::sort(records, {}, &Record::key);
    return;
  }
  scratch.resize(std::max(scratch.size(), records.size()));
  std::span<Record> from = records;
  std::span<Record> to(scratch.data(), records.size());
  for (int shift = 64 - n_bits; shift < 64; shift += kDigitBits) {
    uint32_t places[1 << kDigitBits] = {};
    const auto digit = [shift](uint64_t key) { return key >> shift & ((1 << kDigitBits) - 1); };
    for (const Record& record : from) ++places[digit(record.key)];
    std::exclusive_scan(std::begin(places), std::end(places), places, 0u);
    for (const Record& record : from) to[places[digit(record.key)]++] = record;
    std::swap(from, to);
  }
  if (from.data() != records.data()) std::ranges::copy(from, records.begin());
}

class Sorter {
 public:
  explicit Sorter(const Text& text)
      : text_(text), bits_(std::bit_width<uint32_t>(text.n_words)), per_key_(64 / bits_) {}

  Record record_at(uint64_t place) const {
    uint32_t length = 1;
    while (length < static_cast<uint32_t>(text_.order)) {
      if (text_.tokens[place + length++] == text_.end) break;
    }
    const Entry entry = {place, length, 0};
    return {key_of(entry, 1), entry};
  }

  // The records agree in their first `depth` words, and have keys for those after.
  void sort(std::span<Record> records, int depth, uint32_t shared_by_first) {
    sort_by_key(records, bits_ * std::min(per_key_, text_.order - depth), scratch_);
    uint32_t shared = shared_by_first;
    for (size_t first = 0, end; first < records.size(); first = end) {
      const uint64_t key = records[first].key;
      for (end = first + 1; end < records.size() && records[end].key == key;) ++end;
      const std::span ties = records.subspan(first, end - first);
      if (ties.size() > 1 && static_cast<int>(ties[0].entry.length) > depth + per_key_) {
        for (Record& tie : ties) tie.key = key_of(tie.entry, depth + per_key_);
        sort(ties, depth + per_key_, shared);
      } else {
        for (Record& tie : ties) tie.entry.shared = tie.entry.length;
        ties[0].entry.shared = shared;
      }
      if (end < records.size()) shared = depth + std::countl_zero(key ^ records[end].key) / bits_;
    }
  }

 private:
  uint64_t key_of(Entry entry, int depth) const {
    const int count = std::min(per_key_, static_cast<int>(entry.length) - depth);
    uint64_t key = 0;
    for (int i = 0; i < count; ++i) {
      key |= static_cast<uint64_t>(text_.tokens[entry.place + depth + i]) << (64 - (i + 1) * bits_);
    }
    return key;
  }

  const Text& text_;
  int bits_, per_key_;
  std::vector<Record> scratch_;
};

}  // namespace

std::vector<int64_t> sort_places(const Text& text, int32_t first_word,
                                 std::span<const int64_t> starts, Record* records, Entry* entries) {
  Sorter sorter(text);
  std::vector<int64_t> next(starts.begin(), starts.end() - 1);
  // Few places have one of these words, so they are first picked out with no branch.
  constexpr size_t kScanned = 2048;
  uint32_t picked[kScanned];
  const size_t n_places = text.tokens.size() - 1;
  const size_t n_words = next.size();
  for (size_t first = 0; first < n_places; first += kScanned) {
    const int32_t* const tokens = &text.tokens[first];
    size_t n_picked = 0;
    for (size_t i = 0, count = std::min(kScanned, n_places - first); i < count; ++i) {
      picked[n_picked] = i;
      n_picked += static_cast<uint32_t>(tokens[i] - first_word) < n_words;
    }
    for (const uint32_t i : std::span(picked, n_picked)) {
      __builtin_prefetch(records + next[tokens[i] - first_word]);
    }
    for (const uint32_t i : std::span(picked, n_picked)) {
      const uint32_t word = tokens[i] - first_word;
      if (next[word] == starts[word + 1]) throw std::invalid_argument("a word's count is too low");
      records[next[word]++] = sorter.record_at(first + i);
    }
  }
  std::vector<int64_t> steps(text.order + 1);  // From each order's count to the next's.
  for (size_t word = 0; word < next.size(); ++word) {
    if (next[word] != starts[word + 1]) throw std::invalid_argument("a word's count is too high");
    sorter.sort({records + starts[word], records + starts[word + 1]}, 1, 0);
    for (int64_t i = starts[word]; i < starts[word + 1]; ++i) {
      entries[i] = records[i].entry;
      ++steps[entries[i].shared];
      --steps[entries[i].length];
    }
  }
  std::partial_sum(steps.begin(), steps.end(), steps.begin());
  steps.pop_back();
  return steps;
}

void fill_levels(const Text& text, std::span<const Entry> entries, std::span<CountedLevel> levels) {
  constexpr size_t kAhead = 16;
  for (size_t i = 0; i < entries.size(); ++i) {
    __builtin_prefetch(&text.tokens[entries[std::min(i + kAhead, entries.size() - 1)].place]);
    const Entry entry = entries[i];
    const int32_t* const words = &text.tokens[entry.place];
    if (entry.shared == 0) levels[0].next = words[0];
    for (size_t n = 0; n < entry.shared; ++n) ++levels[n].counts[levels[n].next - 1];
    for (size_t n = entry.shared; n < entry.length; ++n) {
      CountedLevel& level = levels[n];
      level.words[level.next] = words[n];
      level.counts[level.next] = 1;
      if (level.starts) level.starts[level.next] = levels[n + 1].next;
      ++level.next;
    }
  }
}

size_t sort_ngrams(std::span<const uint32_t> contexts, const uint32_t* words, ListedNgram* dealt,
                   uint32_t* rows) {
  if (contexts.empty()) return 0;
  // One pass deals the n-grams into runs of contexts, which are then sorted inside the cache.
  const uint32_t last_context = std::ranges::max(contexts);
  const int shift = std::max<int>(std::bit_width(last_context), 10) - 10;
  std::vector<size_t> ends((last_context >> shift) + 1);
  for (const uint32_t context : contexts) ++ends[context >> shift];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), size_t{0});
  for (uint32_t row = 0; row < contexts.size(); ++row) {
    dealt[ends[contexts[row] >> shift]++] = {contexts[row], words[row], row};
  }

  const uint32_t low_bits = (1u << shift) - 1;
  std::vector<uint32_t> context_ends(low_bits + 1);
  std::vector<uint64_t> keys;  // The word, and then the row.
  size_t first = 0;
  size_t count = 0;
  for (const size_t end : ends) {
    const std::span run(dealt + first, end - first);
    first = end;
    std::ranges::fill(context_ends, 0);
    for (const ListedNgram& ngram : run) ++context_ends[ngram.context & low_bits];
    std::exclusive_scan(context_ends.begin(), context_ends.end(), context_ends.begin(), 0u);
    keys.resize(run.size());
    for (const ListedNgram& ngram : run) {
      keys[context_ends[ngram.context & low_bits]++] = uint64_t{ngram.word} << 32 | ngram.row;
    }
    size_t start = 0;
    for (const size_t stop : context_ends) {
      if (stop - start > 1) std::sort(keys.begin() + start, keys.begin() + stop);
      for (size_t i = start; i < stop; ++i) {
        if (i == start || keys[i] >> 32 != keys[i - 1] >> 32) rows[count++] = keys[i];
      }
      start = stop;
    }
  }
  return count;
}

}  // namespace vsm::ngram
