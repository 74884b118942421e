// Classes and shared noise: the examples that chose a bag are scored as one small matrix product.
#include "cpu/nn/chosen_rows.h"
#include "cpu/nn/tasks.h"
#include "nn/losses.h"
#include "nn/outputs.h"

namespace vsm::VSM_LEVEL {
namespace {

using nn::Bag;
using nn::GroupedOutput;

constexpr int64_t kMostExamples = 64;  // Of one group.

class ScratchIntegers {
 public:
  explicit ScratchIntegers(int64_t count) : memory_(count) {}
  int32_t& operator[](int64_t i) const { return reinterpret_cast<int32_t*>(memory_.floats)[i]; }

 private:
  Scratch memory_;
};

// Some examples that chose the same bag.
struct Group {
  const int32_t* examples;
  int64_t size;
  Bag bag;
};

// The examples in the order of their bags, by a counting sort.
class Groups {
 public:
  explicit Groups(const GroupedOutput& job)
      : bags_(job.bags), starts_(job.n_bags + 1), examples_(job.rows) {
    for (int64_t bag = 0; bag <= job.n_bags; ++bag) starts_[bag] = 0;
    for (int64_t i = 0; i < job.rows; ++i) {
      ++starts_[bags_.chosen[i]];
      work += bags_[i].size * (job.dim + kLanes);
    }
    for (int64_t bag = 0; bag < job.n_bags; ++bag) starts_[bag + 1] += starts_[bag];
    for (int64_t i = job.rows - 1; i >= 0; --i) examples_[--starts_[bags_.chosen[i]]] = i;
  }

  template <typename Body>
  void each_of(int64_t bag, const Body& body) const {
    for (int64_t first = starts_[bag], end = starts_[bag + 1]; first < end;
         first += kMostExamples) {
      body(Group{&examples_[first], least_of(kMostExamples, end - first), bags_[examples_[first]]});
    }
  }

  // How many examples come before the group.
  int64_t place_of(const Group& group) const { return group.examples - &examples_[0]; }

  int64_t work = 0;

 private:
  nn::Bags bags_;
  ScratchIntegers starts_, examples_;
};

VSM_INLINE void copy(const float* from, int64_t size, float* to) {
  Team::each(size, [&](auto at) { at.store(to, at.load(from)); });
}

// A group's hidden vectors, side by side and aligned.
class HiddenRows {
 public:
  HiddenRows(const GroupedOutput& job, const Group& group)
      : memory_(group.size * whole_lines(job.dim)),
        rows{memory_.floats, whole_lines(job.dim), nullptr, group.size} {
    for (int64_t i = 0; i < group.size; ++i) {
      copy(job.hidden + group.examples[i] * job.dim, job.dim, memory_.floats + i * rows.stride);
    }
  }

 private:
  Scratch memory_;

 public:
  const ChosenRows<const float> rows;
};

// Scores a group, takes `loss_of(example, row)`, and in training passes the gradient to `hidden`.
// The gradient of the scores is left in `scores`, whose rows are whole lines.
template <typename LossOf>
void learn_hidden(const GroupedOutput& job, const Group& group, const HiddenRows& hidden,
                  float* scores, const LossOf& loss_of) {
  const Bag bag = group.bag;
  const int64_t stride = whole_lines(bag.size);
  const ChosenRows<const float> units = {job.table, job.dim, bag.items, bag.size};
  const Scratch biases(bag.size);
  for (int j = 0; j < bag.size; ++j) biases.floats[j] = job.bias[bag.items[j]];
  dot_rows(hidden.rows, units, job.dim, scores, stride);
  for (int64_t i = 0; i < group.size; ++i) {
    const int64_t example = group.examples[i];
    float *const row = scores + i * stride, *const direct = job.scores + example * job.width;
    Team::each(bag.size, [&](auto at) {
      at.add(row, at.load(biases.floats) + (job.has_direct ? at.load(direct) : Floats{}));
    });
    job.losses[example] += loss_of(example, row);
    if (job.has_direct) copy(row, bag.size, direct);
  }
  if (!job.is_training()) return;
  add_weighted_rows({job.to_hidden, job.dim, group.examples, group.size},
                    {scores, stride, nullptr, group.size}, 1, units, job.dim);
}

// Adds to the biases' gradients and marks the units. `gradients` has a row for each example.
void learn_biases(const GroupedOutput& job, const Bag& bag,
                  const ChosenRows<const float>& gradients) {
  Team::each(bag.size, [&](auto at) {
    Floats sums = {};
    for (int64_t i = 0; i < gradients.count; ++i) sums += at.load(gradients[i]);
    for (int lane = 0; lane < at.count; ++lane) {
      job.bias_gradient[bag.items[at.offset + lane]] += sums[lane];
      job.mark(bag.items[at.offset + lane]);
    }
  });
}

// Passes the gradient to the units of a group that are `owner` modulo `n_owners`.
void learn_owned_units(const GroupedOutput& job, const Group& group, const float* gradients,
                       int owner, int n_owners) {
  const Bag bag = group.bag;
  const ScratchIntegers columns(bag.size), units(bag.size);
  int64_t count = 0;
  for (int j = 0; j < bag.size; ++j) {
    columns[count] = j;
    units[count] = bag.items[j];
    count += bag.items[j] % n_owners == owner;
  }
  add_weighted_rows({job.table_gradient, job.dim, &units[0], count},
                    {gradients, 1, &columns[0], count}, whole_lines(bag.size),
                    HiddenRows(job, group).rows, job.dim);
}

}  // namespace

// A task has a whole class, whose rows no other task touches. The last classes go first, since
// those made from counts grow in size.
template <>
void run_job(const nn::ClassOutput& job, int threads) {
  const Groups groups(job);
  in_parallel(job.n_bags, groups.work, threads, [&](int64_t task) {
    groups.each_of(job.n_bags - 1 - task, [&](const Group& group) {
      const Bag bag = group.bag;
      const int64_t stride = whole_lines(bag.size);
      const HiddenRows hidden(job, group);
      const Scratch scores(group.size * stride);
      learn_hidden(job, group, hidden, scores.floats, [&](int64_t example, float* row) {
        const int32_t place = job.places[job.targets[example]];
        return nn::softmax_loss_of(row, bag.size, nullptr, place, Team{});
      });
      if (!job.is_training()) return;
      learn_biases(job, bag, {scores.floats, stride, nullptr, group.size});
      add_weighted_rows({job.table_gradient, job.dim, bag.items, bag.size},
                        {scores.floats, 1, nullptr, bag.size}, stride, hidden.rows, job.dim);
    });
  });
}

// Bags share units, so in a second pass each task adds to the units that it owns.
template <>
void run_job(const nn::NoiseOutput& job, int most_threads) {
  const Groups groups(job);
  const int threads = threads_for(groups.work, most_threads);
  const Scratch all_scores(job.rows * whole_lines(job.width));
  const auto scores_of = [&](const Group& group) {
    return all_scores.floats + groups.place_of(group) * whole_lines(job.width);
  };
  in_parallel(job.n_bags, groups.work, threads, [&](int64_t number) {
    groups.each_of(number, [&](const Group& group) {
      learn_hidden(job, group, HiddenRows(job, group), scores_of(group), [&](int64_t, float* row) {
        return nn::logistic_loss_of(row, group.bag.size, nullptr, Team{});
      });
    });
  });
  if (!job.is_training()) return;
  in_parallel(threads, groups.work, threads, [&](int64_t owner) {
    for (int64_t number = 0; number < job.n_bags; ++number) {
      groups.each_of(number, [&](const Group& group) {
        const float* const gradients = scores_of(group);
        learn_owned_units(job, group, gradients, owner, threads);
        if (owner > 0) return;  // Threads would fight over the biases' cache lines.
        learn_biases(job, group.bag, {gradients, whole_lines(group.bag.size), nullptr, group.size});
      });
    }
  });
}

}  // namespace vsm::VSM_LEVEL
