#include "cpu/row_copies.h"

#include <algorithm>

namespace vsm {
namespace {

constexpr size_t kFirstSlots = 1024;
constexpr size_t kRowsPerBlock = 64;
constexpr size_t kRowsAhead = 4;  // How early the memory for a copy is prefetched.

// A hash spreads the frequent rows, which come first, over all the owners.
uint32_t place_among(uint32_t row, size_t size) { return below(row * 0x9E3779B1u, size); }

}  // namespace

RowCopies::RowCopies(float* table, int32_t stride, size_t n_owners)
    : table_(table), stride_(stride), slots_(kFirstSlots), by_owner_(n_owners) {}

RowCopy& RowCopies::slot_of(uint32_t row) {
  size_t at = place_among(row, slots_.size());
  while (slots_[at].values && slots_[at].row != row) at = (at + 1) & (slots_.size() - 1);
  return slots_[at];
}

float* RowCopies::of(uint32_t row) {
  RowCopy& slot = slot_of(row);
  return slot.values ? slot.values : add(row, slot);
}

float* RowCopies::add(uint32_t row, RowCopy& slot) {
  if ((size_ + kRowsAhead) / kRowsPerBlock == blocks_.size()) {
    blocks_.emplace_back(kRowsPerBlock * stride_);
  }
  const auto place = [&](size_t n) {
    return blocks_[n / kRowsPerBlock].data() + n % kRowsPerBlock * stride_;
  };
  float* const values = place(size_);
  const float* const later = place(size_ + kRowsAhead);
  for (int32_t i = 0; i < stride_; i += 16) __builtin_prefetch(later + i, /*for writing*/ 1);
  std::copy_n(table_ + int64_t{row} * stride_, stride_, values);
  slot = {row, values};
  by_owner_[place_among(row, by_owner_.size())].push_back(slot);
  ++size_;
  if (4 * size_ > slots_.size()) {
    slots_.assign(2 * slots_.size(), {});
    for (const auto& copies : by_owner_) {
      for (const RowCopy& copy : copies) slot_of(copy.row) = copy;
    }
  }
  return values;
}

void RowCopies::clear() {
  for (auto& copies : by_owner_) copies.clear();
  if (size_) std::ranges::fill(slots_, RowCopy{});
  size_ = 0;
}

CopiedRows RowCopies::owned_by(size_t owner) const {
  const std::vector<RowCopy>& copies = by_owner_[owner];
  return {copies.data(), copies.data() + copies.size(), table_, stride_};
}

float* copy_of(RowCopies& copies, uint32_t row) { return copies.of(row); }

}  // namespace vsm
