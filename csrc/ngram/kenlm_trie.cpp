#include <bit>

#include "ngram/kenlm_levels.h"

namespace vsm::ngram {
namespace {

constexpr size_t kAtOnce = 128;  // Searches, whose waits for memory overlap.
// Ids are in the order of their hashes, so a word's place is easy to guess. Halving takes over
// after so many guesses, which bounds the work whatever the file holds.
constexpr int kMostGuesses = 8;

using Records = KenlmTrieLevel::Records;

// For `wanted` among the records from `first` to `end`, whose words are from `least` to `above`.
struct Search {
  uint64_t first, end, place;
  uint32_t least, above, wanted;

  // Sets `place`, which stays below `end`.
  void guess() {
    const float share =
        (static_cast<float>(wanted - least) + 0.5f) / static_cast<float>(above - least);
    const int64_t size = end - first;
    place = first + std::min(static_cast<int64_t>(share * static_cast<float>(size)), size - 1);
  }
};

// At most 56 bits.
uint64_t field(const Records& records, uint64_t bit, uint32_t width) {
  return load<uint64_t>(records.bytes + bit / 8) >> bit % 8 & ((uint64_t{1} << width) - 1);
}

// Leaves kNoNode as the `place` of those that fail.
void search_all(const Records& records, Search* searches, size_t count) {
  const uint64_t record_bits = records.record_bits();
  uint8_t open[kAtOnce];
  size_t n_open = 0;
  for (size_t i = 0; i < count; ++i) {
    Search& search = searches[i];
    if (search.first < search.end) {
      search.guess();
      __builtin_prefetch(records.bytes + search.place * record_bits / 8);
      open[n_open++] = i;
    } else {
      search.place = kNoNode;
    }
  }
  for (int round = 1; n_open > 0; ++round) {
    const size_t n_before = n_open;
    n_open = 0;
    for (size_t i = 0; i < n_before; ++i) {
      Search& search = searches[open[i]];
      const uint64_t place = search.place;
      const uint32_t word = field(records, place * record_bits, records.word_bits);
      const bool is_after = search.wanted > word;
      search.first = is_after ? place + 1 : search.first;
      search.least = is_after ? word + 1 : search.least;
      search.end = is_after ? search.end : place;
      search.above = is_after ? search.above : word;
      const bool is_found = word == search.wanted;
      const bool goes_on = !is_found & (search.first < search.end);
      search.place = is_found ? place : kNoNode;
      open[n_open] = open[i];
      n_open += goes_on;
    }
    for (size_t i = 0; i < n_open; ++i) {
      Search& search = searches[open[i]];
      if (round < kMostGuesses) {
        search.guess();
      } else {
        search.place = search.first + (search.end - search.first) / 2;
      }
      __builtin_prefetch(records.bytes + search.place * record_bits / 8);
    }
  }
}

uint64_t row_of_array(const Records& records, uint64_t row) {
  return load<uint64_t>(records.pointer_array + 8 * row);
}

// For each place, the last row of the pointer array that is at most that.
void find_high_bits(const Records& records, const uint64_t* places, size_t count, uint64_t* rows) {
  std::fill_n(rows, count, 0);
  for (uint64_t size = records.pointer_array_size; size > 1; size -= size / 2) {
    const uint64_t half = size / 2;
    for (size_t i = 0; i < count; ++i) {
      rows[i] += half * (row_of_array(records, rows[i] + half) <= places[i]);
      __builtin_prefetch(records.pointer_array + 8 * (rows[i] + (size - half) / 2));
    }
  }
}

// The same for the next place. Steps double, since one n-gram may have most of the pointers.
uint64_t high_bits_after(const Records& records, uint64_t place, uint64_t row) {
  for (uint64_t step = 1; step > 0;) {
    if (row + step < records.pointer_array_size && row_of_array(records, row + step) <= place + 1) {
      row += step;
      step *= 2;
    } else {
      step /= 2;
    }
  }
  return row;
}

Match match_at(const Records& records, uint64_t place, uint64_t high_bits) {
  const uint64_t values = place * records.record_bits() + records.word_bits;
  float probability;
  float backoff = 0;
  if (records.probability_codebook) {
    const uint64_t code = field(records, values + records.backoff_bits, records.probability_bits);
    probability = load<float>(records.probability_codebook + 4 * code);
    if (records.backoff_bits) {
      backoff =
          load<float>(records.backoff_codebook + 4 * field(records, values, records.backoff_bits));
    }
  } else {
    probability = -std::bit_cast<float>(static_cast<uint32_t>(field(records, values, 31)));
    backoff = std::bit_cast<float>(
        static_cast<uint32_t>(field(records, values + 31, records.backoff_bits)));
  }
  if (records.backoff_bits == 0) return {0, kNoRank, bounded(probability), 0};

  const uint64_t pointer = values + records.probability_bits + records.backoff_bits;
  uint64_t first = field(records, pointer, records.pointer_bits);
  uint64_t end = field(records, pointer + records.record_bits(), records.pointer_bits);
  if (records.pointer_array) {
    first |= high_bits << records.pointer_bits;
    end |= high_bits_after(records, place, high_bits) << records.pointer_bits;
  }
  const uint32_t n_longer = first < end ? std::min<uint64_t>(end - first, kNoRank) : kNoRank;
  return {first, n_longer, bounded(probability), bounded(backoff)};
}

}  // namespace

void KenlmTrieLevel::find(const Queries& queries, const Matches& matches) const {
  const Records records = records_;
  Search searches[kAtOnce];
  uint8_t found[kAtOnce];
  uint64_t places[kAtOnce];
  uint64_t high_bits[kAtOnce];
  for (size_t done = 0; done < queries.places.size(); done += kAtOnce) {
    const size_t count = std::min(kAtOnce, queries.places.size() - done);
    const uint32_t* const asked = queries.places.data() + done;
    for (size_t i = 0; i < count; ++i) {
      uint64_t first = queries.nodes[asked[i]];
      uint64_t end = first + queries.suffix_ranks[asked[i]];
      if (unigrams_) {
        const uint8_t* const row = unigrams_ + kUnigramBytes * ids_.of_last_word(first);
        first = load<uint64_t>(row + 8);
        end = load<uint64_t>(row + 8 + kUnigramBytes);
      }
      searches[i] = {first,       std::min(end, records.size),
                     0,           0,
                     ids_.size(), ids_.of_first_word(queries.words[asked[i]])};
    }
    search_all(records, searches, count);

    size_t n_found = 0;
    for (size_t i = 0; i < count; ++i) {
      matches.ranks[asked[i]] = kAbsent;
      found[n_found] = i;
      places[n_found] = searches[i].place;
      n_found += searches[i].place != kNoNode;
    }
    for (size_t i = 0; i < n_found; ++i) {  // The next record has the end of the pointers.
      __builtin_prefetch(records.bytes + (places[i] + 2) * records.record_bits() / 8);
    }
    find_high_bits(records, places, n_found, high_bits);
    for (size_t i = 0; i < n_found; ++i) {
      matches.set(asked[found[i]], match_at(records, places[i], high_bits[i]));
    }
  }
}

}  // namespace vsm::ngram
