#include "ngram/kenlm_writing.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "ngram/kenlm_hashes.h"

namespace vsm::ngram {
namespace {

constexpr size_t kAhead = 32;

// Calls `visit` with each i and values[rows[i]], which it fetches ahead.
template <typename T, typename Visit>
void visit_rows(std::span<T> values, std::span<const uint32_t> rows, const Visit& visit) {
  if (!rows.empty() && std::ranges::max(rows) >= values.size()) {
    throw std::invalid_argument("a row is out of range");
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    __builtin_prefetch(&values[rows[std::min(i + kAhead, rows.size() - 1)]]);
    visit(i, values[rows[i]]);
  }
}

}  // namespace

std::vector<uint64_t> ngram_hashes(std::span<const uint64_t> below,
                                   std::span<const uint32_t> suffixes,
                                   const uint32_t* first_words) {
  std::vector<uint64_t> hashes(suffixes.size());
  visit_rows(below, suffixes, [&](size_t i, uint64_t of_suffix) {
    hashes[i] = kenlm_ngram_hash(of_suffix, first_words[i]);
  });
  return hashes;
}

void mark_rows(std::span<const uint32_t> rows, std::span<bool> marks) {
  visit_rows(marks, rows,
             [](size_t, bool& mark) { __atomic_store_n(&mark, true, __ATOMIC_RELAXED); });
}

void insert_probing(std::span<uint8_t> table, std::span<const uint64_t> hashes,
                    std::span<const uint32_t* const> columns) {
  const size_t bucket_bytes = 8 + 4 * columns.size();
  const size_t n_buckets = table.size() / bucket_bytes;
  const auto is_taken = [&](size_t bucket) {
    uint64_t hash;
    std::memcpy(&hash, &table[bucket * bucket_bytes], 8);
    return hash != 0;
  };
  size_t homes[kAhead];
  const auto prefetch = [&](size_t i) {
    const size_t home = homes[i % kAhead] = hashes[i] % n_buckets;
    __builtin_prefetch(&table[home * bucket_bytes]);
    __builtin_prefetch(&table[std::min(home + 3, n_buckets - 1) * bucket_bytes]);
  };
  for (size_t i = 0; i < std::min(kAhead, hashes.size()); ++i) prefetch(i);
  for (size_t i = 0; i < hashes.size(); ++i) {
    size_t bucket = homes[i % kAhead];
    if (i + kAhead < hashes.size()) prefetch(i + kAhead);
    for (size_t tries = 0; is_taken(bucket); bucket = bucket + 1 == n_buckets ? 0 : bucket + 1) {
      if (++tries == n_buckets) throw std::invalid_argument("the table is full");
    }
    uint8_t* const entry = &table[bucket * bucket_bytes];
    std::memcpy(entry, &hashes[i], 8);
    std::memcpy(entry + 8, &columns[0][i], 4);
    if (columns.size() > 1) std::memcpy(entry + 12, &columns[1][i], 4);
  }
}

void pack_records(std::span<const BitField> fields, size_t count, uint8_t* bytes) {
  uint64_t pending = 0;  // The bits from `bytes` on.
  uint32_t n_pending = 0;
  for (size_t i = 0; i < count; ++i) {
    for (const BitField& field : fields) {
      pending |= (field.values[i] & ((uint64_t{1} << field.bits) - 1)) << n_pending;
      n_pending += field.bits;
      std::memcpy(bytes, &pending, 8);
      bytes += n_pending / 8;
      pending >>= n_pending / 8 * 8;
      n_pending %= 8;
    }
  }
}

}  // namespace vsm::ngram
