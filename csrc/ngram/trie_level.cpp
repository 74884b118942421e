#include "ngram/trie_level.h"

#include "ngram/search.h"

namespace vsm::ngram {

void TrieLevel::find(const Queries& queries, const Matches& matches) const {
  const auto& [starts, ranks, probabilities, backoffs, n_contexts, size, slope] = arrays_;
  const bool has_backoffs = backoffs.codes.blocks;
  Search searches[kSearchesAtOnce];
  uint32_t firsts[kSearchesAtOnce];
  for (size_t done = 0; done < queries.places.size(); done += kSearchesAtOnce) {
    const uint32_t* const places = queries.places.data() + done;
    const size_t count = std::min(kSearchesAtOnce, queries.places.size() - done);
    for (size_t i = 0; i < count; ++i) {
      starts.prefetch(std::min<uint64_t>(queries.nodes[places[i]], n_contexts));
    }
    for (size_t i = 0; i < count; ++i) {
      const uint32_t first = start_of(queries.nodes[places[i]]);
      const uint32_t end = start_of(queries.nodes[places[i]] + 1);
      firsts[i] = first;
      searches[i] = {first < end ? first : 0, first < end ? end - first : 0,
                     queries.suffix_ranks[places[i]]};
      matches.ranks[places[i]] = kAbsent;
    }
    if (size == 0) continue;
    search_all(ranks, searches, count);
    for (size_t i = 0; i < count; ++i) {
      if (searches[i].first == kMissing) continue;
      probabilities.codes.prefetch(searches[i].first);
      if (has_backoffs) backoffs.codes.prefetch(searches[i].first);
    }
    for (size_t i = 0; i < count; ++i) {
      if (const uint32_t node = searches[i].first; node != kMissing) {
        const float backoff = has_backoffs ? backoffs[node] : 0;
        matches.set(places[i], {node, node - firsts[i], probabilities[node], backoff});
      }
    }
  }
}

}  // namespace vsm::ngram
