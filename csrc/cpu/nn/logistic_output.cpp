// Each example has a few units of its own: the nodes on its path, or NCE's right answer.
#include "cpu/nn/chosen_rows.h"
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

// Passes the gradient to the units that are `owner` modulo `n_owners`, which is a power of 2. The
// first owner has all the biases, or threads would fight over their cache lines.
__attribute__((flatten)) void learn_owned_units(const LogisticOutput job, int owner, int n_owners) {
  constexpr int kBatch = 256;  // Items that are listed first, so that their rows can be prefetched.
  struct Item {
    int32_t example, unit;
    float gradient;
  } items[kBatch];
  int count = 0;
  const auto add_items = [&] {
    for (int i = 0; i < count; ++i) {
      Team::prefetch(job.table_gradient + items[least_of(i + nn::kAhead, count - 1)].unit * job.dim,
                     job.dim);
      const Item item = items[i];
      float* const row = job.table_gradient + item.unit * job.dim;
      const float* const hidden = job.hidden + item.example * job.dim;
      Team::each(job.dim, [&](auto at) { at.add(row, item.gradient * at.load(hidden)); });
    }
    count = 0;
  };
  for (int32_t example = 0; example < job.rows; ++example) {
    const Bag bag = job.bags[example];
    for (int j = 0; j < bag.size; ++j) {
      const Item item = items[count] = {example, bag.items[j], job.scores[example * job.width + j]};
      count += (item.unit & (n_owners - 1)) == owner;
      if (count == kBatch) add_items();
      if (owner > 0) continue;
      job.bias_gradient[item.unit] += item.gradient;
      job.mark(item.unit);
    }
  }
  add_items();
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
  int n_owners = 1;
  while (2 * n_owners <= threads) n_owners *= 2;
  in_parallel(n_owners, work, threads,
              [&](int64_t owner) { learn_owned_units(job, owner, n_owners); });
}

}  // namespace vsm::VSM_LEVEL
