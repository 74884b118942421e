#include "ngram/bloom_level.h"

namespace vsm::ngram {
namespace {

uint32_t value_of(const BloomShape& shape, const uint8_t* bytes, uint64_t node) {
  uint32_t value = shape.mask_of(node);
  for (const uint64_t cell : shape.cells_of(node)) {
    value ^= bits_at(bytes, cell * shape.width, shape.width);
  }
  return value;
}

}  // namespace

// A cell that only one n-gram picks can be set last, to whatever that n-gram needs. Taking such
// n-grams away frees more cells, and in the end all.
bool build_filter(const BloomShape& shape, std::span<const uint64_t> nodes, const uint32_t* values,
                  uint8_t* bytes) {
  struct CellUsers {
    uint32_t count;
    uint32_t xor_of_numbers;
  };
  std::vector<CellUsers> cells(shape.n_cells());
  for (uint32_t i = 0; i < nodes.size(); ++i) {
    for (const uint64_t cell : shape.cells_of(nodes[i])) {
      ++cells[cell].count;
      cells[cell].xor_of_numbers ^= i;
    }
  }
  std::vector<uint64_t> freed, waiting;
  freed.reserve(nodes.size());
  for (uint64_t start = 0; start < cells.size(); ++start) {
    for (waiting.push_back(start); !waiting.empty();) {
      const uint64_t own = waiting.back();
      waiting.pop_back();
      if (cells[own].count != 1) continue;
      freed.push_back(own);
      const uint32_t i = cells[own].xor_of_numbers;
      for (const uint64_t cell : shape.cells_of(nodes[i])) {
        if (--cells[cell].count == 1) waiting.push_back(cell);
        if (cell != own) cells[cell].xor_of_numbers ^= i;
      }
    }
  }
  if (freed.size() < nodes.size()) return false;
  for (auto cell = freed.rbegin(); cell != freed.rend(); ++cell) {
    const uint32_t i = cells[*cell].xor_of_numbers;
    flip_bits_at(bytes, *cell * shape.width, values[i] ^ value_of(shape, bytes, nodes[i]));
  }
  return true;
}

void BloomLevel::find(const Queries& queries, const Matches& matches) const {
  constexpr size_t kAhead = 12;
  const std::span places = queries.places;
  const auto start = [&](uint32_t place) {
    matches.nodes[place] = extended_hash(queries.nodes[place], queries.words[place]);
    for (const uint64_t cell : shape_.cells_of(matches.nodes[place])) {
      __builtin_prefetch(bytes_ + cell * shape_.width / 8);
    }
  };
  const int probability_bits = std::countr_zero(probabilities_.size());
  for (size_t i = 0; i < std::min(kAhead, places.size()); ++i) start(places[i]);
  for (size_t i = 0; i < places.size(); ++i) {
    if (i + kAhead < places.size()) start(places[i + kAhead]);
    const uint64_t node = matches.nodes[places[i]];
    const uint64_t value = value_of(shape_, bytes_, node);
    if (value >> probability_bits >= backoffs_.size()) {
      matches.ranks[places[i]] = kAbsent;
    } else {
      matches.set(places[i], {node, 0, probabilities_[value & (probabilities_.size() - 1)],
                              backoffs_[value >> probability_bits]});
    }
  }
}

}  // namespace vsm::ngram
