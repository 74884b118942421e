#include "clustering/exchange.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace vsm {

Exchange::Exchange(Neighbours after, Neighbours before, std::span<int32_t> classes, int n_classes)
    : after_(after),
      before_(before),
      classes_(classes),
      n_classes_(n_classes),
      pairs_(n_classes_ * n_classes_),
      transposed_(pairs_.size()),
      as_first_(n_classes),
      as_second_(n_classes),
      sizes_(n_classes),
      scratch_(n_classes),
      small_x_log_x_(1 << 15),
      gains_(n_classes) {
  for (size_t x = 1; x < small_x_log_x_.size(); ++x) small_x_log_x_[x] = x * std::log(x);
  for (size_t word = 0; word < classes.size(); ++word) {
    const size_t first = classes[word];
    ++sizes_[first];
    for (int64_t at = after.offsets[word]; at < after.offsets[word + 1]; ++at) {
      const size_t second = classes[after.words[at]];
      pairs_[first * n_classes_ + second] += after.counts[at];
      transposed_[second * n_classes_ + first] += after.counts[at];
      as_first_[first] += after.counts[at];
      as_second_[second] += after.counts[at];
    }
  }
}

int64_t Exchange::improve(std::span<const int64_t> words) {
  int64_t moved = 0;
  Profile profile;
  for (const int64_t word : words) {
    const int32_t present = classes_[word];
    if (sizes_[present] == 1) continue;
    describe(word, profile);
    count_in(profile, present, -1);
    classes_[word] = best_class(profile, present);
    count_in(profile, classes_[word], +1);
    moved += classes_[word] != present;
  }
  return moved;
}

void Exchange::describe(int32_t word, Profile& profile) {
  profile.with_itself = 0;
  const auto gather = [&](const Neighbours& side, std::vector<Link>& links) {
    int64_t total = 0;
    links.clear();
    for (int64_t at = side.offsets[word]; at < side.offsets[word + 1]; ++at) {
      const int32_t other = classes_[side.words[at]];
      total += side.counts[at];
      if (side.words[at] == word) {
        profile.with_itself = side.counts[at];
      } else {
        if (scratch_[other] == 0) links.push_back({other, 0});
        scratch_[other] += side.counts[at];
      }
    }
    for (Link& link : links) link.count = std::exchange(scratch_[link.to_class], 0);
    return total;
  };
  profile.as_first = gather(after_, profile.after);
  profile.as_second = gather(before_, profile.before);
}

void Exchange::count_in(const Profile& profile, int32_t in_class, int sign) {
  const auto add = [&](size_t first, size_t second, int64_t count) {
    pairs_[first * n_classes_ + second] += sign * count;
    transposed_[second * n_classes_ + first] += sign * count;
  };
  for (const Link& link : profile.after) add(in_class, link.to_class, link.count);
  for (const Link& link : profile.before) add(link.to_class, in_class, link.count);
  add(in_class, in_class, profile.with_itself);
  as_first_[in_class] += sign * profile.as_first;
  as_second_[in_class] += sign * profile.as_second;
  sizes_[in_class] += sign;
}

int32_t Exchange::best_class(const Profile& profile, int32_t present) {
  std::ranges::fill(gains_, 0);
  // A class's pair with itself gains from both sides at once, so it is left for the end.
  const auto add_side = [&](const std::vector<Link>& links, const std::vector<int64_t>& counts) {
    for (const auto& [other, count] : links) {
      const int64_t* const row = &counts[other * n_classes_];
      for (size_t c = 0; c < n_classes_; ++c) gains_[c] += gain(row[c], count);
      gains_[other] -= gain(row[other], count);
      scratch_[other] += count;
    }
  };
  add_side(profile.after, transposed_);
  add_side(profile.before, pairs_);
  for (size_t c = 0; c < n_classes_; ++c) {
    const int64_t within = std::exchange(scratch_[c], 0) + profile.with_itself;
    gains_[c] += gain(pairs_[c * n_classes_ + c], within) - gain(as_first_[c], profile.as_first) -
                 gain(as_second_[c], profile.as_second);
  }
  const auto best = std::ranges::max_element(gains_);
  return *best > gains_[present] + 1e-6 ? best - gains_.begin() : present;
}

double Exchange::x_log_x(int64_t x) const {
  return static_cast<size_t>(x) < small_x_log_x_.size() ? small_x_log_x_[x] : x * std::log(x);
}

}  // namespace vsm
