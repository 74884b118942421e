// Sharing a job among threads, for the files that are compiled at each level.
#pragma once

#include "cpu/team.h"
#include "cpu/thread_pool.h"

namespace vsm::VSM_LEVEL {

template <typename Job>
void run_job(const Job& job, int threads);

constexpr int64_t least_of(int64_t a, int64_t b) { return a < b ? a : b; }
constexpr int64_t most_of(int64_t a, int64_t b) { return a > b ? a : b; }
constexpr int64_t groups_of(int64_t size, int64_t count) { return (count + size - 1) / size; }

// Calls body(task) for each of `count` tasks, which together read about `work` floats.
template <typename Body>
void in_parallel(int64_t count, int64_t work, int threads, const Body& body) {
  const auto run = [](const void* context, int64_t task) {
    (*static_cast<const Body*>(context))(task);
  };
  run_tasks({count, work, run, &body}, threads);
}

// Calls body(team) for each of some teams, which between them own every row of a table once.
template <typename Body>
void for_each_owner(int64_t work, int threads, const Body& body) {
  int n_owners = 1;
  while (2 * n_owners <= threads) n_owners *= 2;
  in_parallel(n_owners, work, threads, [&](int64_t owner) { body(Team{owner, n_owners - 1}); });
}

// A copy of the job cannot alias the rows, so its fields stay in registers.
template <typename Job>
__attribute__((flatten)) void run_rows(const Job& shared, int64_t first, int64_t end, Team team) {
  const Job job = shared;
  for (int64_t row = first; row < end; ++row) job.run(row, team);
}

// For a job that is written once for both devices: see nn/job.h.
template <typename Job>
void run_by_rows(const Job& job, int most_threads) {
  constexpr int kTasksPerThread = 4;
  const int64_t work = job.rows * job.work_per_row;
  const int threads = threads_for(work, most_threads);
  if constexpr (Job::kScatters) {
    for_each_owner(work, threads, [&](Team team) { run_rows(job, 0, job.rows, team); });
  } else {
    const int64_t n_tasks = threads > 1 ? least_of(job.rows, kTasksPerThread * threads) : 1;
    in_parallel(n_tasks, work, threads, [&](int64_t task) {
      run_rows(job, job.rows * task / n_tasks, job.rows * (task + 1) / n_tasks, {});
    });
  }
}

}  // namespace vsm::VSM_LEVEL
