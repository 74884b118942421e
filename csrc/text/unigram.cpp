#include "text/unigram.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace vsm {
namespace {

// A sum of greater magnitude is subtracted from all open paths, and so starts again from 0.
constexpr float kLargestSum = 100000;

uint32_t end_of_character(std::string_view text, uint32_t start) {
  uint32_t end = start + 1;
  while (end < text.size() && (text[end] & 0xC0) == 0x80) ++end;
  return end;
}

// The longest edge of the last character ends the word.
uint32_t size_of(const Unigram::Lattice& lattice) {
  return lattice.empty() ? 0 : lattice.back().end;
}

}  // namespace

Unigram::Unigram(std::span<const std::string> pieces, std::span<const float> scores,
                 float unknown_score)
    : unknown_score_(unknown_score) {
  for (int32_t id = 0; id < std::ssize(pieces); ++id) {
    if (std::isnan(scores[id])) continue;
    const std::string padded = pieces[id] + std::string(kWordPadding, '\0');
    for (uint32_t end = 0; end < pieces[id].size();) {
      end = end_of_character(pieces[id], end);
      const uint32_t prefix = prefix_ids_.add(hash_word(padded.data(), end));
      prefixes_.resize(prefix_ids_.size());
      if (end == pieces[id].size()) prefixes_[prefix] = {id, scores[id]};
    }
  }
}

Unigram::Lattice Unigram::lattice_of(std::string_view word) const {
  Lattice lattice;
  lattice.reserve(4 * word.size());
  for (uint32_t start = 0, next; start < word.size(); start = next) {
    next = end_of_character(word, start);
    bool is_known = false;
    for (uint32_t end = next; end <= word.size(); end = end_of_character(word, end)) {
      const uint32_t id = prefix_ids_.find(hash_word(&word[start], end - start));
      if (id == WordTable::kAbsent) break;
      if (prefixes_[id].piece == kUnknown) continue;
      lattice.push_back({start, end, prefixes_[id].piece, prefixes_[id].score});
      is_known |= end == next;
    }
    if (!is_known) lattice.push_back({start, next, kUnknown, unknown_score_});
  }
  return lattice;
}

std::vector<Unigram::Edge> Unigram::best_path(const Lattice& lattice, float& sum) {
  struct Best {
    const Edge* last = nullptr;
    float sum = 0;
  };
  std::vector<Best> best(size_of(lattice) + 1);
  best[0].sum = sum;
  uint32_t furthest = 0;
  for (const Edge& edge : lattice) {
    if (const float before = best[edge.start].sum; std::abs(before) > kLargestSum) {
      for (uint32_t at = edge.start; at <= furthest; ++at) best[at].sum -= before;
    }
    const float candidate = best[edge.start].sum + edge.score;
    if (!best[edge.end].last || candidate > best[edge.end].sum) best[edge.end] = {&edge, candidate};
    furthest = std::max(furthest, edge.end);
  }
  sum = best.back().sum;
  std::vector<Edge> path;
  for (const Edge* edge = best.back().last; edge; edge = best[edge->start].last) {
    path.push_back(*edge);
  }
  std::ranges::reverse(path);
  return path;
}

// An addition whose result is below m errs by at most m * epsilon / 2. The best path stays ahead if
// its lead is more than the errors of its own additions and of another path's.
float Unigram::largest_safe_sum(const Lattice& lattice) {
  constexpr double kNone = -std::numeric_limits<double>::infinity();
  struct BestTwo {
    double first = kNone;
    double second = kNone;
  };
  std::vector<BestTwo> best(size_of(lattice) + 1);
  best[0].first = 0;
  double largest_score = 0;
  for (const Edge& edge : lattice) {
    BestTwo& target = best[edge.end];
    const double first = best[edge.start].first + edge.score;
    const double second = best[edge.start].second + edge.score;
    target.second = std::max({target.second, second, std::min(target.first, first)});
    target.first = std::max(target.first, first);
    largest_score = std::max<double>(largest_score, std::abs(edge.score));
  }
  const double most_additions = size_of(lattice) + 1;
  const double lead = best.back().first - best.back().second;
  const double limit = lead / (most_additions * std::numeric_limits<float>::epsilon());
  return static_cast<float>(std::min<double>(limit, kLargestSum) - most_additions * largest_score);
}

}  // namespace vsm
