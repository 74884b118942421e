// Filling the tables of KenLM's binary files. python/vsmcore/lm/ngram/kenlm/layout.py has them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace vsm::ngram {

// Each n-gram's hash, from the hashes of the order `below`.
std::vector<uint64_t> ngram_hashes(std::span<const uint64_t> below,
                                   std::span<const uint32_t> suffixes, const uint32_t* first_words);

// Threads may mark the same array at once.
void mark_rows(std::span<const uint32_t> rows, std::span<bool> marks);

// Adds entries to a table with linear probing. A bucket is a hash and 32 bits of each column, with
// no padding. `columns` has one or two.
void insert_probing(std::span<uint8_t> table, std::span<const uint64_t> hashes,
                    std::span<const uint32_t* const> columns);

struct BitField {
  const uint32_t* values;  // Only their low `bits` are kept.
  uint32_t bits;
};

// Writes `count` records end to end, each with its fields from the low bits up. `bytes` must have
// eight to spare.
void pack_records(std::span<const BitField> fields, size_t count, uint8_t* bytes);

}  // namespace vsm::ngram
