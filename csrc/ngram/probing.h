// Many look-ups in a hash table, whose waits for memory overlap.
//
// A step reads a cache line or two, and takes no branch on what it finds there: one that is
// mispredicted would cost as much as the read. The few look-ups that must go on wait for the next
// round.
#pragma once

#include <bit>
#include <utility>

#include "ngram/level.h"

namespace vsm::ngram {

struct Probe {
  uint64_t key, bucket;
};

// The table has:
//   size                  its number of buckets
//   start(node, word)     the Probe of an n-gram
//   prefetch(bucket)
//   step(probe, match)    sets the match; if that may lie further on, moves the probe and says so
template <typename Table>
void probe_all(const Table table, const Queries queries, const Matches matches) {
  constexpr size_t kAtOnce = 1024;
  // A prefetch holds its place in the processor until its page is found, so it takes a burst of
  // them to have many under way.
  constexpr size_t kBurst = 32;
  constexpr uint64_t kMostRounds = 1 << 19;  // Too many even for a table that is 99% full.
  Probe probes[kAtOnce];
  uint32_t open_places[kAtOnce];
  for (size_t done = 0; done < queries.places.size(); done += kAtOnce) {
    const uint32_t* const places = queries.places.data() + done;
    const size_t count = std::min(kAtOnce, queries.places.size() - done);
    for (size_t i = 0; i < count; ++i) {
      probes[i] = table.start(queries.nodes[places[i]], queries.words[places[i]]);
    }
    size_t n_open = count;
    const uint32_t* asked = places;
    for (uint64_t round = 0; n_open > 0; ++round, asked = open_places) {
      if (round > std::min(table.size, kMostRounds)) throw DamagedTable();
      const size_t n_before = std::exchange(n_open, 0);
      for (size_t i = 0, n_fetched = 0; i < n_before;) {
        for (const size_t end = std::min(i + 2 * kBurst, n_before); n_fetched < end; ++n_fetched) {
          table.prefetch(probes[n_fetched].bucket);
        }
        for (const size_t end = std::min(i + kBurst, n_before); i < end; ++i) {
          Probe probe = probes[i];
          const uint32_t place = asked[i];
          Match match;
          const bool goes_on = table.step(probe, match);
          matches.set(place, match);
          probes[n_open] = probe;
          open_places[n_open] = place;
          n_open += goes_on;
        }
      }
    }
  }
}

// A table with linear probing, whose buckets start with a key of 8 bytes. An empty one has 0.
struct LinearTable {
  static constexpr uint64_t kWindow = 2;  // Buckets that a step looks at.

  const uint8_t* bytes;
  uint64_t size;
  uint32_t bucket_bytes;

  struct Found {
    bool is_found, goes_on;
    uint64_t bucket;
  };

  const uint8_t* operator[](uint64_t bucket) const { return bytes + bucket * bucket_bytes; }

  void prefetch(uint64_t bucket) const {
    __builtin_prefetch((*this)[bucket]);
    __builtin_prefetch((*this)[std::min(bucket + kWindow, size)] - 1);
  }

  Found look(Probe& probe) const {
    const uint64_t first = probe.bucket;
    if (first + kWindow >= size) [[unlikely]] {
      const uint64_t key = load<uint64_t>((*this)[first]);
      const bool goes_on = key != probe.key && key != 0;
      if (goes_on) probe.bucket = (first + 1) % size;
      return {key == probe.key, goes_on, first};
    }
    uint32_t hits = 0;
    bool has_gap = false;
    for (uint64_t i = 0; i < kWindow; ++i) {
      const uint64_t key = load<uint64_t>((*this)[first + i]);
      hits |= uint32_t{key == probe.key} << i;
      has_gap |= key == 0;
    }
    const bool goes_on = (hits == 0) & !has_gap;
    probe.bucket += kWindow * goes_on;
    return {hits != 0, goes_on, first + std::countr_zero(hits | 1 << (kWindow - 1))};
  }

  // The top order has none.
  float backoff_at(uint64_t bucket) const {
    return bucket_bytes > 12 ? load<float>((*this)[bucket] + 12) : 0;
  }
};

}  // namespace vsm::ngram
