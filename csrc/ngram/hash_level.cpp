#include "ngram/hash_level.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace vsm::ngram {
namespace {

constexpr uint32_t kOverflowBit = 1u << 31;

uint64_t home_of(uint64_t context, uint32_t word, uint64_t n_buckets) {
  return scaled(mixed(context << 32 | word), n_buckets);
}

// Which of a bucket's words says that this n-gram may lie further on.
uint32_t mark_of(uint32_t context, uint32_t word_plus_1) { return (context ^ word_plus_1) % 4; }

typedef int32_t Lanes __attribute__((vector_size(16)));

Lanes lanes_at(const uint32_t* cells) {
  return load<Lanes>(reinterpret_cast<const uint8_t*>(cells));
}

// Bit i is set if lane i is true.
uint32_t bits_of(Lanes truths) {
#ifdef __SSE2__
  return _mm_movemask_ps(std::bit_cast<__m128>(truths));
#else
  const Lanes bits = truths & Lanes{1, 2, 4, 8};
  return bits[0] + bits[1] + bits[2] + bits[3];
#endif
}

template <bool IsTop>
struct Buckets {
  static constexpr uint64_t kSlots = slots_per_bucket(IsTop);

  const uint32_t* cells;
  uint64_t size;

  Probe start(uint64_t context, uint32_t word) const {
    return {uint64_t{word + 1} << 32 | context, home_of(context, word, size)};
  }

  void prefetch(uint64_t bucket) const { __builtin_prefetch(cells + bucket * kBucketCells); }

  bool step(Probe& probe, Match& match) const {
    const uint32_t* const contexts = cells + probe.bucket * kBucketCells;
    const uint32_t* const words = contexts + kSlots;
    const uint32_t context = probe.key;
    const uint32_t word = probe.key >> 32;
    uint32_t hits = bits_of((lanes_at(contexts) == static_cast<int32_t>(context)) &
                            ((lanes_at(words) & INT32_MAX) == static_cast<int32_t>(word)));
    if (IsTop) hits |= ((contexts[4] == context) & (words[4] == word)) << 4;
    const uint32_t slot = std::countr_zero(hits | 1 << (kSlots - 1));
    match = {probe.bucket * kSlots + slot, absent_unless(hits != 0),
             std::bit_cast<float>(contexts[2 * kSlots + slot]),
             IsTop ? 0 : std::bit_cast<float>(contexts[3 * kSlots + slot])};
    const bool goes_on = (hits == 0) & (words[mark_of(context, word)] >= kOverflowBit);
    probe.bucket += goes_on;
    if (probe.bucket == size) probe.bucket = 0;
    return goes_on;
  }
};

struct Slots : LinearTable {
  Probe start(uint64_t context, uint32_t word) const {
    return {uint64_t{word + 1} << 32 | context, home_of(context, word, size)};
  }

  bool step(Probe& probe, Match& match) const {
    const auto [is_found, goes_on, slot] = look(probe);
    match = {slot, absent_unless(is_found), load<float>((*this)[slot] + 8), backoff_at(slot)};
    return goes_on;
  }
};

}  // namespace

void insert(std::span<uint32_t> table, std::span<const uint32_t> contexts, const uint32_t* words,
            const float* probabilities, const float* backoffs, uint32_t* slots) {
  constexpr size_t kAhead = 32;
  const uint64_t n_slots = slots_per_bucket(!backoffs);
  const uint64_t n_buckets = table.size() / kBucketCells;
  for (size_t i = 0; i < contexts.size(); ++i) {
    const size_t coming = std::min(i + kAhead, contexts.size() - 1);
    const uint32_t* const line =
        &table[home_of(contexts[coming], words[coming], n_buckets) * kBucketCells];
    __builtin_prefetch(line);
    __builtin_prefetch(line + kBucketCells);

    uint64_t bucket = home_of(contexts[i], words[i], n_buckets);
    for (uint64_t tries = 1; table[bucket * kBucketCells + 2 * n_slots - 1]; ++tries) {
      if (tries == n_buckets) throw std::invalid_argument("the table is full");
      table[bucket * kBucketCells + n_slots + mark_of(contexts[i], words[i] + 1)] |= kOverflowBit;
      bucket = bucket + 1 == n_buckets ? 0 : bucket + 1;
    }
    uint32_t* const cells = &table[bucket * kBucketCells];
    const uint32_t slot = std::countr_one(bits_of(lanes_at(cells + n_slots) != 0));
    slots[i] = bucket * n_slots + slot;
    cells[slot] = contexts[i];
    cells[n_slots + slot] = words[i] + 1;
    cells[2 * n_slots + slot] = std::bit_cast<uint32_t>(probabilities[i]);
    if (backoffs) cells[3 * n_slots + slot] = std::bit_cast<uint32_t>(backoffs[i]);
  }
}

void HashLevel::find(const Queries& queries, const Matches& matches) const {
  if (is_top_) {
    probe_all(Buckets<true>{table_.data(), table_.size() / kBucketCells}, queries, matches);
  } else {
    probe_all(Buckets<false>{table_.data(), table_.size() / kBucketCells}, queries, matches);
  }
}

uint64_t HashLevel::expect(uint64_t context, uint32_t word) const {
  __builtin_prefetch(&table_[home_of(context, word, table_.size() / kBucketCells) * kBucketCells]);
  return kNoNode;
}

void LinearHashLevel::find(const Queries& queries, const Matches& matches) const {
  probe_all(Slots{table_}, queries, matches);
}

uint64_t LinearHashLevel::expect(uint64_t context, uint32_t word) const {
  table_.prefetch(home_of(context, word, table_.size));
  return kNoNode;
}

}  // namespace vsm::ngram
