// Arrays of integers in fewer than 32 bits each.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace vsm::ngram {

constexpr size_t kSpareBytes = 8;  // After the last value, since reads and writes take 8 at once.

inline uint32_t bits_at(const uint8_t* bytes, uint64_t bit, uint32_t width) {
  uint64_t window;
  std::memcpy(&window, bytes + bit / 8, 8);
  return window >> bit % 8 & ((uint64_t{1} << width) - 1);
}

inline void flip_bits_at(uint8_t* bytes, uint64_t bit, uint32_t value) {
  uint64_t window;
  std::memcpy(&window, bytes + bit / 8, 8);
  window ^= uint64_t{value} << bit % 8;
  std::memcpy(bytes + bit / 8, &window, 8);
}

// Each block of 64 values keeps its least, and their distances from that in as few bits as the
// largest needs. So a block of width w takes w units of 8 bytes, and offsets give the widths.
struct Packed {
  static constexpr uint64_t kBlock = 64;

  struct Block {
    uint32_t least, offset;
  };

  const Block* blocks;  // One more than there are blocks.
  const uint8_t* bytes;

  uint32_t operator[](uint64_t i) const {
    return blocks[i / kBlock].least + bits_at(bytes, bit_of(i), width_of(i));
  }
  // `i` must be a value's place.
  void prefetch(uint64_t i) const { __builtin_prefetch(bytes + bit_of(i) / 8); }

 private:
  uint32_t width_of(uint64_t i) const {
    return blocks[i / kBlock + 1].offset - blocks[i / kBlock].offset;
  }
  uint64_t bit_of(uint64_t i) const {
    return blocks[i / kBlock].offset * kBlock + i % kBlock * width_of(i);
  }
};

// Appends whole blocks to `bytes`. The blocks that it returns have their widths as `offset`.
inline std::vector<Packed::Block> pack(std::span<const uint32_t> values,
                                       std::vector<uint8_t>& bytes) {
  std::vector<Packed::Block> blocks;
  for (size_t first = 0; first < values.size(); first += Packed::kBlock) {
    const size_t size = std::min<size_t>(Packed::kBlock, values.size() - first);
    const std::span block = values.subspan(first, size);
    const auto [least, most] = std::ranges::minmax(block);
    const uint32_t width = std::bit_width(most - least);
    const size_t start = bytes.size();
    bytes.resize(start + 8 * width + kSpareBytes);
    for (size_t i = 0; i < block.size(); ++i)
      flip_bits_at(&bytes[start], i * width, block[i] - least);
    bytes.resize(start + 8 * width);
    blocks.push_back({least, width});
  }
  return blocks;
}

}  // namespace vsm::ngram
