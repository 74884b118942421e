// Word2vec over one stretch of text, on one thread.
#pragma once

#include "cpu/cbow_pairs.h"
#include "cpu/word2vec_windows.h"

namespace vsm::VSM_LEVEL {

// Each trainer is a function of its own, so that it has all the registers.
template <typename Trainer>
__attribute__((noinline)) void train_with(const Examples& shared, Tally& tally) {
  const Examples examples = shared;
  Trainer(examples).train(tally);
}

template <int Vectors = kMostPairVectors>
VSM_INLINE void train_cbow_pairs(const Examples& examples, Tally& tally) {
  if constexpr (Vectors > 0) {
    if (examples.width != Vectors * kLanes || examples.job.negatives > kPairNegatives) {
      return train_cbow_pairs<Vectors - 1>(examples, tally);
    }
  }
  train_with<CbowPairTrainer<Vectors>>(examples, tally);
}

inline void train_stretch(const Word2VecJob& job, const Stretch& stretch,
                          const ThreadTables& tables, const Word2VecScratch& scratch,
                          Tally& tally) {
  Examples examples(job, stretch, tables, scratch);
  examples.find_windows();
  if (examples.n_tokens == 0) return;
  const bool in_place = !job.cbow && !job.frozen;
  if (job.cbow && job.loss != Loss::kHierarchicalSoftmax && !job.parts) {
    train_cbow_pairs(examples, tally);
  } else if (job.loss == Loss::kHierarchicalSoftmax) {
    if (in_place) return train_with<WindowTrainer<true, true>>(examples, tally);
    train_with<WindowTrainer<true, false>>(examples, tally);
  } else {
    if (in_place) return train_with<WindowTrainer<false, true>>(examples, tally);
    train_with<WindowTrainer<false, false>>(examples, tally);
  }
}

}  // namespace vsm::VSM_LEVEL
