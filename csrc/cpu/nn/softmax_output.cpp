// A softmax over all the units, in blocks that stay in the cache.
//
// A block's scores are exponentiated as soon as they are made, against the block's own highest.
// That is all that scoring needs. Training stores them, and rescales each block as it multiplies
// it.
#include "cpu/nn/chosen_rows.h"
#include "cpu/nn/matmul.h"
#include "cpu/nn/tasks.h"
#include "nn/losses.h"
#include "nn/outputs.h"

namespace vsm::VSM_LEVEL {
namespace {

constexpr int64_t kBlockUnits = 256, kBlockExamples = 256, kExamplesAtOnce = 4 * kTileRows;

struct Range {
  int64_t first, size;

  int64_t end() const { return first + size; }
};

Range block_of(int64_t count, int64_t block_size, int64_t number) {
  return {number * block_size, least_of(block_size, count - number * block_size)};
}

Range part_of(int64_t count, int64_t n_parts, int64_t number) {
  const int64_t first = count * number / n_parts;
  return {first, count * (number + 1) / n_parts - first};
}

class BlockedSoftmax {
 public:
  explicit BlockedSoftmax(const nn::SoftmaxOutput& job)
      : n_blocks(groups_of(kBlockUnits, job.n_units)),
        job_(job),
        highest_(job.rows * whole_lines(n_blocks)),
        sums_(job.rows * whole_lines(n_blocks)) {}

  // It leaves the target's score in `losses`.
  void score(int64_t block, Range examples) const {
    const Range units = block_of(job_.n_units, kBlockUnits, block);
    const Scratch panels(packed_size(job_.dim, units.size)), scores(kExamplesAtOnce * kBlockUnits);
    pack({job_.table + units.first * job_.dim, 1, job_.dim}, job_.dim, units.size, panels.floats);
    for (int64_t first = examples.first; first < examples.end(); first += kExamplesAtOnce) {
      const int64_t count = least_of(kExamplesAtOnce, examples.end() - first);
      multiply_packed({.rows = count,
                       .depth = job_.dim,
                       .columns = units.size,
                       .left = {job_.hidden + first * job_.dim, job_.dim, 1},
                       .right = {},
                       .bias = job_.bias + units.first,
                       .out = scores.floats,
                       .out_stride = kBlockUnits,
                       .adds = false},
                      panels.floats);
      for (int64_t i = 0; i < count; ++i) {
        exponentiate(first + i, block, units, scores.floats + i * kBlockUnits);
      }
    }
  }

  // Each block's `highest` becomes the factor that turns its powers into probabilities.
  void take_loss(int64_t example) const {
    float* const factors = &of(highest_, example, 0);
    float highest;
    nn::exponentiate(factors, n_blocks, nullptr, highest, Team{});
    Floats sums = {};
    Team::each(n_blocks,
               [&](auto at) { sums += at.load(factors) * at.load(&of(sums_, example, 0)); });
    const float sum = Team::sum(sums);
    Team::each(n_blocks, [&](auto at) { at.store(factors, at.load(factors) / sum); });
    job_.losses[example] = Team::log(sum) + (highest - job_.losses[example]);
  }

  void learn_hidden(Range examples) const {
    const Scratch gradients(examples.size * kBlockUnits);
    for (int64_t block = 0; block < n_blocks; ++block) {
      const Range units = block_of(job_.n_units, kBlockUnits, block);
      find_gradients(examples, units, gradients.floats);
      multiply({.rows = examples.size,
                .depth = units.size,
                .columns = job_.dim,
                .left = {gradients.floats, whole_lines(units.size), 1},
                .right = {job_.table + units.first * job_.dim, job_.dim, 1},
                .bias = nullptr,
                .out = job_.to_hidden + examples.first * job_.dim,
                .out_stride = job_.dim,
                .adds = block > 0});
    }
  }

  // The units must lie in one block.
  void learn_units(Range units) const {
    const int64_t stride = whole_lines(units.size);
    const Scratch gradients(kBlockExamples * stride);
    for (int64_t block = 0; block < groups_of(kBlockExamples, job_.rows); ++block) {
      const Range examples = block_of(job_.rows, kBlockExamples, block);
      find_gradients(examples, units, gradients.floats);
      Team::each(units.size, [&](auto at) {
        Floats sums = {};
        for (int64_t i = 0; i < examples.size; ++i) sums += at.load(gradients.floats + i * stride);
        at.add(job_.bias_gradient + units.first, sums);
      });
      multiply({.rows = units.size,
                .depth = examples.size,
                .columns = job_.dim,
                .left = {gradients.floats, 1, stride},
                .right = {job_.hidden + examples.first * job_.dim, job_.dim, 1},
                .bias = nullptr,
                .out = job_.table_gradient + units.first * job_.dim,
                .out_stride = job_.dim,
                .adds = true});
    }
    for (int64_t unit = units.first; unit < units.end(); ++unit) job_.mark(unit);
  }

  void leave_gradient(int64_t example) const {
    for (int64_t block = 0; block < n_blocks; ++block) {
      const Range units = block_of(job_.n_units, kBlockUnits, block);
      find_gradients({example, 1}, units, stored(example, units));
    }
  }

  const int64_t n_blocks;

 private:
  float& of(const Scratch& values, int64_t example, int64_t block) const {
    return values.floats[example * whole_lines(n_blocks) + block];
  }

  float* stored(int64_t example, Range units) const {
    return job_.scores + example * job_.width + units.first;
  }

  VSM_INLINE void exponentiate(int64_t example, int64_t block, Range units, float* row) const {
    float* const kept = stored(example, units);
    const float* const direct = job_.has_direct ? kept : nullptr;
    if (const int64_t place = job_.targets[example] - units.first;
        place >= 0 && place < units.size) {
      job_.losses[example] = row[place] + (direct ? direct[place] : 0);
    }
    of(sums_, example, block) =
        nn::exponentiate(row, units.size, direct, of(highest_, example, block), Team{});
    if (job_.is_training()) Team::each(units.size, [&](auto at) { at.store(kept, at.load(row)); });
  }

  // The rows of `gradients` are whole lines.
  void find_gradients(Range examples, Range units, float* gradients) const {
    for (int64_t example = examples.first; example < examples.end(); ++example) {
      if (example + nn::kAhead < examples.end()) {
        Team::prefetch(stored(example + nn::kAhead, units), units.size);
      }
      const float* const powers = stored(example, units);
      const float factor = of(highest_, example, units.first / kBlockUnits);
      float* const row = gradients + (example - examples.first) * whole_lines(units.size);
      // Two small numbers would make a denormal, which some processors take long over.
      Team::each(units.size, [&](auto at) {
        const Floats probability = factor * at.load(powers);
        at.store(row, probability < 1e-20f ? Floats{} : probability);
      });
      const int64_t place = job_.targets[example] - units.first;
      if (place >= 0 && place < units.size) row[place] -= 1;
    }
  }

  const nn::SoftmaxOutput job_;
  const Scratch highest_, sums_;
};

}  // namespace

template <>
void run_job(const nn::SoftmaxOutput& job, int most_threads) {
  if (job.rows == 0) return;
  const int64_t work = (job.rows / 4 + 1) * job.n_units * (job.dim + kLanes);
  const int threads = threads_for(work, most_threads);
  const BlockedSoftmax softmax(job);
  const int64_t n_blocks = softmax.n_blocks;
  const int64_t parts_per_block = groups_of(n_blocks, threads);
  in_parallel(n_blocks * parts_per_block, work, threads, [&](int64_t task) {
    softmax.score(task / parts_per_block,
                  part_of(job.rows, parts_per_block, task % parts_per_block));
  });

  const int64_t n_parts = threads * groups_of(threads * kBlockExamples, job.rows);
  in_parallel(n_parts, job.is_training() ? work : job.rows * n_blocks, threads, [&](int64_t part) {
    const Range examples = part_of(job.rows, n_parts, part);
    for (int64_t i = examples.first; i < examples.end(); ++i) softmax.take_loss(i);
    if (job.is_training()) softmax.learn_hidden(examples);
  });
  if (!job.is_training()) return;

  in_parallel(n_blocks * parts_per_block, work, threads, [&](int64_t task) {
    const Range block = block_of(job.n_units, kBlockUnits, task / parts_per_block);
    const Range part = part_of(block.size, parts_per_block, task % parts_per_block);
    softmax.learn_units({block.first + part.first, part.size});
  });
  if (!job.has_direct) return;
  in_parallel(job.rows, job.rows * job.n_units, threads,
              [&](int64_t example) { softmax.leave_gradient(example); });
}

}  // namespace vsm::VSM_LEVEL
