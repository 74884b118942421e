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
    if (examples.width != Vectors * kLanes || examples.job.negatives > kPairNegatives ||
        examples.job.combine == Combine::kConcatenation) {
      return train_cbow_pairs<Vectors - 1>(examples, tally);
    }
  }
  train_with<CbowPairTrainer<Vectors>>(examples, tally);
}

template <bool Noise, bool Tree>
VSM_INLINE void train_windows(const Examples& examples, Tally& tally) {
  const bool in_place = !examples.job.cbow && !examples.job.frozen;
  if (in_place) return train_with<WindowTrainer<Noise, Tree, true>>(examples, tally);
  train_with<WindowTrainer<Noise, Tree, false>>(examples, tally);
}

inline void train_stretch(const Word2VecJob& job, const Stretch& stretch,
                          const ThreadTables& tables, const Word2VecScratch& scratch,
                          Tally& tally) {
  Examples examples(job, stretch, tables, scratch);
  examples.find_windows();
  if (examples.n_tokens == 0) return;
  if (!has_noise(job)) return train_windows</*Noise=*/false, /*Tree=*/true>(examples, tally);
  if (has_tree(job)) return train_windows</*Noise=*/true, /*Tree=*/true>(examples, tally);
  if (job.cbow && !job.parts) return train_cbow_pairs(examples, tally);
  train_windows</*Noise=*/true, /*Tree=*/false>(examples, tally);
}

}  // namespace vsm::VSM_LEVEL
