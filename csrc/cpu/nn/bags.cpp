#include "nn/bags.h"

#include "cpu/nn/scatter.h"
#include "cpu/nn/tasks.h"
#include "nn/summed_rows.h"

namespace vsm::VSM_LEVEL {
namespace {

// The part of a SpreadRows that goes to the rows that `team` owns, from the marked bags or all.
__attribute__((flatten)) void spread_owned(const nn::SpreadRows job, const bool* marks, Team team) {
  const auto list = [&](const auto& offer) {
    for (int32_t i = 0; i < job.rows; ++i) {
      if (marks && !marks[i]) continue;
      const nn::Bag bag = job.bags[i];
      for (int j = 0; j < bag.size; ++j) {
        const float weight = job.weights ? job.weights[i * job.bags.width + j] : 1.0f;
        offer({i, bag.items[j], weight}, team.owns(bag.items[j]));
      }
    }
  };
  scatter(job.table, job.sources, job.dim, list, [&](Addition addition) {
    if (job.bias) job.bias[addition.row] += addition.weight;
    job.touched[addition.row] = true;
  });
}

void spread(const nn::SpreadRows& job, const bool* marks, int most_threads) {
  const int64_t work = job.rows * job.work_per_row;
  for_each_owner(work, threads_for(work, most_threads),
                 [&](Team team) { spread_owned(job, marks, team); });
}

// While one marked row is summed, the parts of the next are fetched.
__attribute__((flatten)) void sum_marked(const nn::SumMarkedRows job, int64_t first, int64_t end) {
  int64_t waiting = -1;
  for (int64_t i = first; i < end; ++i) {
    if (!job.marks[i]) continue;
    const nn::Bag bag = job.bags[i];
    for (int j = 0; j < bag.size; ++j) Team::prefetch(job.table + bag.items[j] * job.dim, job.dim);
    if (waiting >= 0) job.run(waiting, Team{});
    waiting = i;
  }
  if (waiting >= 0) job.run(waiting, Team{});
}

struct ClearMarkedRows : nn::MoveMarkedRows {
  static constexpr bool kScatters = false;

  VSM_INLINE void run(int64_t i, const Team& team) const { clear(i, team); }
};

}  // namespace

template <>
void run_job(const nn::ScoreRows& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::SumRows& job, int threads) {
  run_by_rows(job, threads);
}

template <>
void run_job(const nn::SpreadRows& job, int threads) {
  spread(job, nullptr, threads);
}

// Most marks are on the first rows, which are frequent words, so tasks take short runs in turn.
template <>
void run_job(const nn::SumMarkedRows& job, int threads) {
  constexpr int64_t kTasks = 32, kRun = 128;
  in_parallel(kTasks, job.rows * job.work_per_row, threads, [&](int64_t task) {
    for (int64_t first = task * kRun; first < job.rows; first += kTasks * kRun) {
      sum_marked(job, first, least_of(first + kRun, job.rows));
    }
  });
}

// Every thread reads every row, so clearing takes a second pass.
template <>
void run_job(const nn::MoveMarkedRows& job, int threads) {
  spread(job, job.marks, threads);
  run_by_rows(ClearMarkedRows{job}, threads);
}

}  // namespace vsm::VSM_LEVEL
