// Each example has a few units of its own: the nodes on its path, or NCE's right answer.
#include "cpu/nn/chosen_rows.h"
#include "cpu/nn/scatter.h"
#include "cpu/nn/tasks.h"
#include "nn/losses.h"
#include "nn/outputs.h"

namespace vsm::VSM_LEVEL {
namespace {

using nn::Bag;
using nn::LogisticOutput;

// Everything but the parameters' gradients, while the example's units are in the cache.
void learn_hidden(const LogisticOutput& job, int64_t example, float* dots) {
  const Bag bag = job.bags[example];
  const ChosenRows<const float> units = {job.table, job.dim, bag.items, bag.size};
  float* const row = job.scores + example * job.width;
  dot_rows({job.hidden + example * job.dim, 0, nullptr, 1}, units, job.dim, dots, 0);
  for (int j = 0; j < bag.size; ++j) {
    row[j] = dots[j] + job.bias[bag.items[j]] + (job.has_direct ? row[j] : 0);
  }
  const float* const signs = nn::signs_of(bag, job.bags, job.signs);
  job.losses[example] = nn::logistic_loss_of(row, bag.size, signs, Team{});
  if (!job.is_training()) return;
  float* const to_hidden = job.to_hidden + example * job.dim;
  Team::each(job.dim, [&](auto at) { at.store(to_hidden, Floats{}); });
  add_weighted_rows({to_hidden, 0, nullptr, 1}, {row, 0, nullptr, 1}, 1, units, job.dim);
}

// A path's first nodes are on many others, and so are in the cache already.
VSM_INLINE void prefetch_last_units(const LogisticOutput& job, int64_t example) {
  const Bag bag = job.bags[example];
  for (int64_t j = most_of(0, bag.size - nn::kAhead); j < bag.size; ++j) {
    Team::prefetch(job.table + bag.items[j] * job.dim, job.dim);
  }
}

// Passes the gradient to the team's units. They are dealt out one by one, not as `owns` does, since
// the busiest are neighbours. The first team has all the biases, or threads would fight over their
// cache lines.
__attribute__((flatten)) void learn_owned_units(const LogisticOutput job, Team team) {
  const auto list = [&](const auto& offer) {
    for (int32_t example = 0; example < job.rows; ++example) {
      const Bag bag = job.bags[example];
      for (int j = 0; j < bag.size; ++j) {
        const int32_t unit = bag.items[j];
        const float gradient = job.scores[example * job.width + j];
        offer({example, unit, gradient}, (unit & team.owner_mask) == team.owner);
        if (team.owner > 0) continue;
        job.bias_gradient[unit] += gradient;
        job.mark(unit);
      }
    }
  };
  scatter(job.table_gradient, job.hidden, job.dim, list, [](Addition) {});
}

}  // namespace

template <>
void run_job(const LogisticOutput& job, int most_threads) {
  constexpr int64_t kExamplesPerTask = 32;
  const int64_t work = 2 * job.rows * (job.width / 2 + 1) * (job.dim + kLanes);
  const int threads = threads_for(work, most_threads);
  in_parallel(groups_of(kExamplesPerTask, job.rows), work, threads, [&](int64_t task) {
    const Scratch dots(whole_lines(job.width));
    const int64_t end = least_of(job.rows, (task + 1) * kExamplesPerTask);
    for (int64_t example = task * kExamplesPerTask; example < end; ++example) {
      if (example + 1 < end) prefetch_last_units(job, example + 1);
      learn_hidden(job, example, dots.floats);
    }
  });
  if (!job.is_training()) return;
  for_each_owner(work, threads, [&](Team team) { learn_owned_units(job, team); });
}

}  // namespace vsm::VSM_LEVEL
