#include "cpu/word2vec_rounds.h"

#include <algorithm>
#include <vector>

#include "cpu/phases.h"
#include "cpu/row_copies.h"
#include "cpu/word2vec_memory.h"

namespace vsm {
namespace {

struct alignas(128) Replica {
  Replica(const Word2VecJob& job, size_t n_owners)
      : n_owners(n_owners),
        inputs(job.input, job.stride, n_owners),
        outputs(job.output, job.output_stride, n_owners),
        shifts(job.shift, 1, n_owners) {}

  void clear() {
    for (RowCopies* copies : {&inputs, &outputs, &shifts}) copies->clear();
  }

  void train(const Word2VecJob& job, const Stretch& stretch, const Word2VecScratch& scratch,
             const Damping& damping, const Kernels& kernels) {
    const ThreadTables tables = {
        {.shared = job.input, .stride = job.stride, .copies = &inputs},
        {.shared = job.output, .stride = job.output_stride, .copies = &outputs},
        {.shared = job.shift, .stride = 1, .copies = &shifts}};
    kernels.word2vec(job, stretch, tables, scratch, tally);
    for (size_t owner = 0; owner < n_owners; ++owner) {
      kernels.to_changes(inputs.owned_by(owner), damping.input);
      kernels.to_changes(outputs.owned_by(owner), damping.output);
      kernels.to_changes(shifts.owned_by(owner), damping.output);
    }
  }

  void apply(size_t owner, const Kernels& kernels) const {
    for (auto* copies : {&inputs, &outputs, &shifts}) kernels.add_changes(copies->owned_by(owner));
  }

  size_t n_owners;
  RowCopies inputs;
  RowCopies outputs;
  RowCopies shifts;
  Tally tally = {};
};

}  // namespace

Tally train_in_rounds(const Word2VecJob& job, std::span<const Stretch> stretches,
                      const Rounds& rounds, const Kernels& kernels, int threads) {
  threads = static_cast<int>(std::min<size_t>(threads, rounds.size));
  std::vector<Replica> replicas(rounds.size, Replica(job, threads));
  std::vector<Word2VecMemory> memories(threads, Word2VecMemory(job, stretches));
  const size_t n_rounds = (stretches.size() + rounds.size - 1) / rounds.size;
  run_phases(2 * n_rounds, rounds.size, threads, [&](size_t phase, size_t task, int thread) {
    if (phase % 2 == 0) {
      const size_t number = phase / 2 * rounds.size + task;
      replicas[task].clear();
      if (number >= stretches.size()) return;
      replicas[task].train(job, stretches[number], memories[thread].scratch(), rounds.damping,
                           kernels);
    } else if (task < static_cast<size_t>(threads)) {
      for (const Replica& replica : replicas) replica.apply(task, kernels);
    }
  });
  Tally total = {};
  for (const Replica& replica : replicas) {
    total.loss += replica.tally.loss;
    total.predictions += replica.tally.predictions;
  }
  return total;
}

}  // namespace vsm
