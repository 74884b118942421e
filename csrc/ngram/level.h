// What scoring needs of one order of a model, however it is stored.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>

namespace vsm::ngram {

constexpr uint64_t kNoNode = UINT64_MAX;
constexpr float kLogZero = -99;  // As ARPA has it.

// Two ranks are special.
constexpr uint32_t kAbsent = UINT32_MAX;      // The model lacks the n-gram.
constexpr uint32_t kNoRank = UINT32_MAX - 1;  // It has it, but no longer n-gram ends with it.

inline uint32_t absent_unless(bool is_found) { return uint32_t{is_found} - 1; }

// A unigram's node and rank are its word. If the rank is kAbsent, the rest means nothing.
struct Match {
  uint64_t node;
  uint32_t rank;               // Among the n-grams with the same context. Only a trie uses it.
  float probability, backoff;  // In log10.
};

// Each of `places` is an index into the arrays here, and into those of `Matches`.
//
// An n-gram is asked for only if both its context and its suffix were found in the order below.
// It is named by its context's node and its last word or, if the model `is_keyed_by_suffix`, by its
// suffix's node and its first word.
struct Queries {
  std::span<const uint32_t> places;
  const uint64_t* nodes;
  const uint32_t* words;
  const uint32_t* suffix_ranks;
};

struct Matches {
  uint64_t* nodes;
  uint32_t* ranks;
  float* probabilities;
  float* backoffs;

  void set(size_t place, const Match& match) const {
    nodes[place] = match.node;
    ranks[place] = match.rank;
    probabilities[place] = match.probability;
    backoffs[place] = match.backoff;
  }
};

struct DamagedTable : std::runtime_error {
  DamagedTable() : std::runtime_error("the model's file is damaged: a hash table is full") {}
};

// The arrays may come from a damaged file: whatever they hold, `find` stays inside them.
class Level {
 public:
  virtual ~Level() = default;
  virtual void find(const Queries& queries, const Matches& matches) const = 0;

  // Prefetches what a later `find` of this n-gram will read. Returns its node, if a hash gives it.
  virtual uint64_t expect(uint64_t /*node*/, uint32_t /*word*/) const { return kNoNode; }

  // For a model whose `nodes_are_hashes`: sets nodes[i] from nodes[i + 1], which is its suffix's.
  virtual void hash_all(std::span<const uint32_t> /*first_words*/, uint64_t* /*nodes*/) const {}

  // False only if no n-gram here has this context.
  virtual bool may_continue(uint64_t /*context*/) const { return true; }
};

// From an address that need not be aligned.
template <typename T>
T load(const uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

inline uint64_t mixed(uint64_t bits) {
  bits *= 0x9E3779B97F4A7C15ull;
  return (bits ^ bits >> 32) * 0xD6E8FEB86659FD93ull;
}

// Spreads a hash evenly over [0, size).
inline uint64_t scaled(uint64_t hash, uint64_t size) {
  return static_cast<unsigned __int128>(hash) * size >> 64;
}

}  // namespace vsm::ngram
