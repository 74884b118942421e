// The weights are packed once for all the steps. A block of sequences and units then takes its
// product and its cells together, while the gates are in the cache.
#include "nn/lstm.h"

#include "cpu/nn/matmul.h"
#include "cpu/nn/tasks.h"

namespace vsm::VSM_LEVEL {
namespace {

using nn::LstmJob;

struct Block {
  int64_t step, first_sequence, n_sequences, first_unit, n_units;

  VSM_INLINE int64_t first_row(const LstmJob& job) const {
    return step * job.n_sequences + first_sequence;
  }

  // As `Team::each`, for this block's units.
  template <typename Body>
  VSM_INLINE void each_unit(const Body& body) const {
    Team::each(n_units, [&](auto at) {
      at.offset += first_unit;
      body(at);
    });
  }
};

int64_t n_panels_of(const LstmJob& job) { return groups_of(kPanelWidth, job.size); }
int64_t n_weights_of(const LstmJob& job) { return 4 * job.size * job.size; }
int64_t units_in(const LstmJob& job, int64_t panel) {
  return least_of(kPanelWidth, job.size - panel * kPanelWidth);
}

// Calls prepare(block) for whole rows, and then run(block) for their units, one step after another.
// With enough sequences each thread takes its own through all the steps, and waits for no other.
template <typename Prepare, typename Run>
void each_block(const LstmJob& job, bool is_backward, int most_threads, const Prepare& prepare,
                const Run& run) {
  constexpr int64_t kFewestSequences = 8;
  const int64_t work_per_step = (job.n_sequences / 6 + 1) * n_weights_of(job);
  const int threads = threads_for(job.n_steps * work_per_step, most_threads);
  const int64_t n_panels = n_panels_of(job);
  const int64_t n_groups = most_of(1, least_of(threads, job.n_sequences / kFewestSequences));
  const auto block_of = [&](int64_t turn, int64_t group, int64_t panel) {
    const int64_t first = job.n_sequences * group / n_groups;
    return Block{is_backward ? job.n_steps - 1 - turn : turn, first,
                 job.n_sequences * (group + 1) / n_groups - first, panel * kPanelWidth,
                 units_in(job, panel)};
  };
  if (n_groups == threads) {
    return in_parallel(n_groups, job.n_steps * work_per_step, threads, [&](int64_t group) {
      for (int64_t turn = 0; turn < job.n_steps; ++turn) {
        prepare(block_of(turn, group, 0));
        for (int64_t panel = 0; panel < n_panels; ++panel) run(block_of(turn, group, panel));
      }
    });
  }
  for (int64_t turn = 0; turn < job.n_steps; ++turn) {
    for (int64_t group = 0; group < n_groups; ++group) prepare(block_of(turn, group, 0));
    in_parallel(n_panels * n_groups, work_per_step, threads,
                [&](int64_t task) { run(block_of(turn, task % n_groups, task / n_groups)); });
  }
}

void copy_previous_states(const nn::LstmForward& job, const Block& block) {
  for (int64_t i = 0, row = block.first_row(job); i < block.n_sequences; ++i, ++row) {
    const float* const before = job.row_before(row, job.first_state, job.states);
    float* const copy = job.previous_states + row * job.size;
    Team::each(job.size, [&](auto at) { at.store(copy, before ? at.load(before) : Floats{}); });
  }
}

__attribute__((flatten)) void run_cells(const nn::LstmForward job, const Block& block) {
  for (int64_t i = 0, row = block.first_row(job); i < block.n_sequences; ++i, ++row) {
    block.each_unit([&](auto at) {
      job.cell(row, Team{}, at,
               [&](int gate) { return at.load(job.gates + (4 * row + gate) * job.size); });
    });
  }
}

__attribute__((flatten)) void run_cells(const nn::LstmBackward job, const Block& block,
                                        const float* from_future) {
  for (int64_t i = 0, row = block.first_row(job); i < block.n_sequences; ++i, ++row) {
    const float* const own = from_future + (block.first_sequence + i) * job.size;
    const bool has_future = job.has_future(row);
    block.each_unit([&](auto at) {
      job.cell(row, block.first_sequence + i, Team{}, at, has_future ? at.load(own) : Floats{});
    });
  }
}

}  // namespace

template <>
void run_job(const nn::LstmForward& job, int threads) {
  const int64_t size = job.size, panel_size = size * kPanelWidth;
  const nn::Matrix weights = {job.weights, 4 * size, 1};
  const bool packs = job.n_steps > 1;
  const int64_t n_packed = packs ? 4 * n_panels_of(job) : 0;
  const Scratch panels(n_packed * panel_size);
  in_parallel(n_packed, 2 * n_weights_of(job), threads, [&](int64_t task) {
    const int64_t panel = task / 4, gate = task % 4;
    pack(weights.from(0, gate * size + panel * kPanelWidth), size, units_in(job, panel),
         panels.floats + task * panel_size);
  });
  const auto prepare = [&](const Block& block) { copy_previous_states(job, block); };
  each_block(job, false, threads, prepare, [&](const Block& block) {
    const int64_t row = block.first_row(job);
    for (int gate = 0; gate < 4; ++gate) {
      const int64_t column = gate * size + block.first_unit;
      const nn::Matmul product = {.rows = block.n_sequences,
                                  .depth = size,
                                  .columns = block.n_units,
                                  .left = {job.previous_states + row * size, size, 1},
                                  .right = weights.from(0, column),
                                  .bias = nullptr,
                                  .out = job.gates + 4 * row * size + column,
                                  .out_stride = 4 * size,
                                  .adds = true};
      const int64_t number = 4 * (block.first_unit / kPanelWidth) + gate;
      packs ? multiply_packed(product, panels.floats + number * panel_size) : multiply(product);
    }
    run_cells(job, block);
  });
}

template <>
void run_job(const nn::LstmBackward& job, int threads) {
  const int64_t size = job.size, depth = 4 * size;
  const nn::Matrix transposed = {job.weights, 1, depth};
  const Scratch panels(packed_size(depth, size)), from_future(job.n_sequences * size);
  in_parallel(n_panels_of(job), 2 * n_weights_of(job), threads, [&](int64_t panel) {
    const int64_t unit = panel * kPanelWidth;
    pack(transposed.from(0, unit), depth, units_in(job, panel), panels.floats + unit * depth);
  });
  const auto prepare = [](const Block&) {};
  each_block(job, true, threads, prepare, [&](const Block& block) {
    if (block.step + 1 < job.n_steps) {
      const int64_t next_row = block.first_row(job) + job.n_sequences;
      multiply_packed({.rows = block.n_sequences,
                       .depth = depth,
                       .columns = block.n_units,
                       .left = {job.gates + next_row * depth, depth, 1},
                       .right = transposed,
                       .bias = nullptr,
                       .out = from_future.floats + block.first_sequence * size + block.first_unit,
                       .out_stride = size,
                       .adds = false},
                      panels.floats + block.first_unit * depth);
    }
    run_cells(job, block, from_future.floats);
  });
}

}  // namespace vsm::VSM_LEVEL
