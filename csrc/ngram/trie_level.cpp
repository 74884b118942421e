#include "ngram/trie_level.h"

#include "ngram/search.h"

namespace vsm::ngram {

void TrieLevel::find(std::span<const Query> queries, Match* matches) const {
  const auto& [starts, ranks, probabilities, backoffs, n_contexts, size, slope] = arrays_;
  const bool has_backoffs = backoffs.codes.blocks;
  Search searches[kSearchesAtOnce];
  uint32_t firsts[kSearchesAtOnce];
  for (; !queries.empty(); matches += kSearchesAtOnce) {
    const size_t count = std::min(kSearchesAtOnce, queries.size());
    for (size_t i = 0; i < count; ++i) {
      starts.prefetch(std::min<uint64_t>(queries[i].node, n_contexts));
    }
    for (size_t i = 0; i < count; ++i) {
      const uint32_t first = start_of(queries[i].node);
      const uint32_t end = start_of(queries[i].node + 1);
      firsts[i] = first;
      searches[i] = {first < end ? first : 0, first < end ? end - first : 0,
                     queries[i].suffix_rank};
    }
    if (size) search_all(ranks, searches, count);
    for (size_t i = 0; i < count; ++i) {
      matches[i].node = size && searches[i].first != kMissing ? searches[i].first : kNoNode;
      if (matches[i].node == kNoNode) continue;
      probabilities.codes.prefetch(matches[i].node);
      if (has_backoffs) backoffs.codes.prefetch(matches[i].node);
    }
    for (size_t i = 0; i < count; ++i) {
      if (const uint64_t node = matches[i].node; node != kNoNode) {
        const uint32_t rank = node - firsts[i];
        matches[i] = {node, rank, probabilities[node], has_backoffs ? backoffs[node] : 0};
      }
    }
    queries = queries.subspan(count);
    if (queries.empty()) break;
  }
}

}  // namespace vsm::ngram
