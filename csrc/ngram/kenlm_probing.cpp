#include <bit>

#include "ngram/kenlm_hashes.h"
#include "ngram/kenlm_levels.h"

namespace vsm::ngram {
namespace {

constexpr size_t kAhead = 24;
constexpr uint32_t kSignBit = 1u << 31;
// Even a table that is 99% full has no run of this many used buckets.
constexpr uint64_t kLongestRun = 1 << 20;

using Table = KenlmProbingLevel::Table;

void prefetch(const Table& table, uint64_t bucket) {
  __builtin_prefetch(table.buckets + bucket * table.bucket_bytes);
  __builtin_prefetch(table.buckets + std::min(bucket + 3, table.size) * table.bucket_bytes);
}

Match match_in(const Table& table, uint64_t bucket, uint64_t hash) {
  for (uint64_t tries = 0; tries < table.size; ++tries) {
    const uint8_t* const bytes = table.buckets + bucket * table.bucket_bytes;
    const uint64_t held = load<uint64_t>(bytes);
    if (held == hash) {
      const uint32_t probability = load<uint32_t>(bytes + 8);
      const float backoff = table.bucket_bytes > 12 ? load<float>(bytes + 12) : 0;
      return {hash, probability & kSignBit ? kNoRank : 0,
              bounded(std::bit_cast<float>(probability | kSignBit)), bounded(backoff)};
    }
    if (held == 0) break;
    if (tries == kLongestRun) throw DamagedTable();
    bucket = bucket + 1 == table.size ? 0 : bucket + 1;
  }
  return {kNoNode, 0, 0, 0};
}

}  // namespace

uint64_t KenlmProbingLevel::hash_of(uint64_t suffix, uint32_t first_word) const {
  if (holds_bigrams_) suffix = ids_.of_last_word(suffix);
  return kenlm_ngram_hash(suffix, ids_.of_first_word(first_word));
}

uint64_t KenlmProbingLevel::expect(uint64_t suffix, uint32_t first_word) const {
  const uint64_t hash = hash_of(suffix, first_word);
  prefetch(table_, hash % table_.size);
  return hash;
}

void KenlmProbingLevel::find(std::span<const Query> queries, Match* matches) const {
  const Table table = table_;
  uint64_t homes[2 * kAhead];
  const auto start = [&](size_t i) {
    matches[i].node = hash_of(queries[i].node, queries[i].word);
    homes[i % std::size(homes)] = matches[i].node % table.size;
    prefetch(table, homes[i % std::size(homes)]);
  };
  for (size_t i = 0; i < std::min(kAhead, queries.size()); ++i) start(i);
  for (size_t i = 0; i < queries.size(); ++i) {
    if (i + kAhead < queries.size()) start(i + kAhead);
    matches[i] = match_in(table, homes[i % std::size(homes)], matches[i].node);
  }
}

}  // namespace vsm::ngram
