#include "nn/optimizer.h"

#include "cpu/nn/tasks.h"

namespace vsm::VSM_LEVEL {
namespace {

using nn::Parameter;

// Every parameter is cut into this many parts, whatever the threads, and a task takes one of each.
// A table's parts are blocks in turn, since the first rows are those of frequent words.
constexpr int kParts = 64;
constexpr int64_t kBlockRows = 64;  // One cache line of marks.

struct Rows {
  int64_t numbers[kBlockRows];
  int count = 0;
};

VSM_INLINE Rows touched_in(const Parameter& parameter, int64_t first, int64_t end) {
  Rows rows;
  const bool* const touched = parameter.touched;
  if (touched && end - first == kBlockRows) {
    uint64_t marks[kBlockRows / 8], any = 0;
    __builtin_memcpy(marks, touched + first, kBlockRows);
    for (const uint64_t eight : marks) any |= eight;
    if (!any) return rows;
  }
  for (int64_t row = first; row < end; ++row) {
    rows.numbers[rows.count] = row;
    rows.count += !touched || touched[row];
  }
  return rows;
}

// Calls body(first, end) for runs of at most kBlockRows rows.
template <typename Body>
VSM_INLINE void each_block(const Parameter& parameter, int part, const Body& body) {
  const int64_t n_rows = parameter.n_rows();
  const bool is_table = parameter.touched != nullptr;
  // Threads take neighbouring parts, so reversed bits give each a share of a table's first blocks.
  int turn = 0;
  for (int bit = 1; bit < kParts; bit *= 2) turn = 2 * turn + ((part & bit) != 0);
  const int64_t end = is_table ? n_rows : n_rows * (part + 1) / kParts;
  const int64_t step = is_table ? kParts * kBlockRows : kBlockRows;
  for (int64_t row = is_table ? turn * kBlockRows : n_rows * part / kParts; row < end;
       row += step) {
    body(row, least_of(row + kBlockRows, end));
  }
}

int64_t work_of(const nn::ParametersJob& job) {
  int64_t work = 0;
  for (int i = 0; i < job.count; ++i) work += job.parameters[i].size;
  return work;
}

VSM_INLINE void prefetch(const Parameter& parameter, int64_t row) {
  const int64_t start = row * parameter.width;
  Team::prefetch(parameter.values + start, parameter.width);
  Team::prefetch(parameter.gradient + start, parameter.width);
  if (parameter.means) Team::prefetch(parameter.means + start, parameter.width);
  if (parameter.squares) Team::prefetch(parameter.squares + start, parameter.width);
}

__attribute__((flatten)) void update(const nn::Update& job, const Parameter parameter, int part) {
  const float scale = job.scale_of(parameter, Team{});
  each_block(parameter, part, [&](int64_t first, int64_t end) {
    const Rows rows = touched_in(parameter, first, end);
    for (int i = 0; i < rows.count; ++i) {
      if (parameter.touched && i + 1 < rows.count) prefetch(parameter, rows.numbers[i + 1]);
      job.step(parameter, rows.numbers[i], scale, Team{});
    }
    if (parameter.touched && rows.count)
      __builtin_memset(parameter.touched + first, 0, end - first);
    for (int64_t row = first; parameter.is_penalized() && row < end; ++row) {
      job.penalize(parameter, row, Team{});
    }
  });
}

__attribute__((flatten)) double sum_of_squares(const Parameter parameter, int part) {
  double total = 0;
  each_block(parameter, part, [&](int64_t first, int64_t end) {
    const Rows rows = touched_in(parameter, first, end);
    if (!rows.count) return;
    Floats squares = {};
    for (int i = 0; i < rows.count; ++i) {
      squares += nn::SumSquares::run(parameter, rows.numbers[i], Team{});
    }
    total += Team::sum(squares);
  });
  return total;
}

}  // namespace

template <>
void run_job(const nn::SumSquares& job, int threads) {
  double totals[kParts] = {};
  in_parallel(kParts, work_of(job) / 2, threads, [&](int64_t part) {
    for (int i = 0; i < job.count; ++i) {
      if (job.parameters[i].is_clipped) totals[part] += sum_of_squares(job.parameters[i], part);
    }
  });
  for (const double total : totals) *job.total += total;
}

template <>
void run_job(const nn::Update& job, int threads) {
  in_parallel(kParts, 4 * work_of(job), threads, [&](int64_t part) {
    for (int i = 0; i < job.count; ++i) update(job, job.parameters[i], part);
  });
}

}  // namespace vsm::VSM_LEVEL
