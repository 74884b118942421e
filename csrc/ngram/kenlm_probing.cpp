#include "ngram/kenlm_hashes.h"
#include "ngram/kenlm_levels.h"

namespace vsm::ngram {
namespace {

constexpr uint32_t kSignBit = 1u << 31;

struct Buckets : LinearTable {
  KenlmIds ids;
  bool holds_bigrams;

  uint64_t hash_of(uint64_t suffix, uint32_t first_word) const {
    if (holds_bigrams) suffix = ids.of_last_word(suffix);
    return kenlm_ngram_hash(suffix, ids.of_first_word(first_word));
  }

  Probe start(uint64_t suffix, uint32_t first_word) const {
    const uint64_t hash = hash_of(suffix, first_word);
    return {hash, hash % size};
  }

  bool step(Probe& probe, Match& match) const {
    const auto [is_found, goes_on, bucket] = look(probe);
    const uint32_t probability = load<uint32_t>((*this)[bucket] + 8);
    match = {probe.key, (probability >> 31) * kNoRank | absent_unless(is_found),
             bounded(std::bit_cast<float>(probability | kSignBit)), bounded(backoff_at(bucket))};
    return goes_on;
  }
};

}  // namespace

void KenlmProbingLevel::find(const Queries& queries, const Matches& matches) const {
  probe_all(Buckets{table_, ids_, holds_bigrams_}, queries, matches);
}

uint64_t KenlmProbingLevel::expect(uint64_t suffix, uint32_t first_word) const {
  const Probe probe = Buckets{table_, ids_, holds_bigrams_}.start(suffix, first_word);
  table_.prefetch(probe.bucket);
  return probe.key;
}

void KenlmProbingLevel::hash_all(std::span<const uint32_t> first_words, uint64_t* nodes) const {
  const Buckets buckets = {table_, ids_, holds_bigrams_};
  for (size_t i = 0; i < first_words.size(); ++i) {
    nodes[i] = buckets.hash_of(nodes[i + 1], first_words[i]);
  }
}

}  // namespace vsm::ngram
