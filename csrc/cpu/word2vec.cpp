#include "cpu/word2vec.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <vector>

#include "cpu/hot_rows.h"
#include "cpu/threads.h"
#include "cpu/word2vec_memory.h"

namespace vsm {
namespace {

struct Worker {
  Worker(const Word2VecJob& job, HotRowCounts hot)
      : input(job.input, job.stride, hot.input),
        output(job.output, job.output_stride, hot.output),
        shift(job.shift, 1, job.shift ? hot.output : 0) {}

  HotRows input;
  HotRows output;
  HotRows shift;
  Tally tally = {};
};

// Trains on stretches until none is left.
Worker work(const Word2VecJob& job, std::span<const Stretch> stretches, const Kernels& kernels,
            HotRowCounts hot, std::atomic<size_t>& next) {
  Worker worker(job, hot);
  Word2VecMemory memory(job, stretches);
  const ThreadTables tables = {worker.input.view(), worker.output.view(), worker.shift.view()};
  const Word2VecScratch scratch = memory.scratch();
  for (size_t i = next++; i < stretches.size(); i = next++) {
    kernels.word2vec(job, stretches[i], tables, scratch, worker.tally);
  }
  return worker;
}

}  // namespace

Tally train_word2vec(const Word2VecJob& job, std::span<const Stretch> stretches,
                     const Kernels& kernels, int threads, HotRowCounts hot) {
  threads = static_cast<int>(std::min<size_t>(threads, stretches.size()));
  std::vector<std::optional<Worker>> workers(threads);
  alignas(128) std::atomic<size_t> next = 0;
  run_threads(threads,
              [&](int thread) { workers[thread] = work(job, stretches, kernels, hot, next); });

  Tally total = {};
  for (const auto& worker : workers) {
    total.loss += worker->tally.loss;
    total.predictions += worker->tally.predictions;
  }
  if (total.predictions == 0) return total;
  for (HotRows Worker::* table : {&Worker::input, &Worker::output, &Worker::shift}) {
    for (auto& worker : workers) {
      const double share = worker->tally.predictions / total.predictions;
      ((*worker).*table).to_change(static_cast<float>(share));
    }
    for (auto& worker : workers) ((*worker).*table).add_change();
  }
  return total;
}

}  // namespace vsm
