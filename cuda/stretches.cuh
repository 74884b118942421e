// What both word2vec kernels do with a stretch of text: claim it, subsample it and report its loss.
#pragma once

#include "cuda/warp.cuh"
#include "cuda/word2vec.h"

namespace vsm::cuda {

// The index of a stretch that no other warp has. It is past the last when all are taken.
VSM_DEVICE int64_t claim_stretch(const Word2VecWork& work) {
  const unsigned long long next = lane() == 0 ? atomicAdd(&work.progress->next_stretch, 1ull) : 0;
  return static_cast<int64_t>(__shfl_sync(kAllLanes, next, 0));
}

// A token whose input is its word's own row.
VSM_DEVICE KeptToken whole_word_token(const Word2VecJob& job, const Word2VecWork& work,
                                      uint32_t word, int32_t radius) {
  return {word, radius, is_frozen(job, word) ? 0 : work.damping.input[word], word};
}

// Packs the tokens of [begin, end) that stay into `kept`, 32 at a time, and returns how many there
// are. Each is make_token(word, radius, its place in `kept`).
template <typename MakeToken>
VSM_DEVICE int subsample(const Word2VecJob& job, int64_t begin, int64_t end, KeptToken* kept,
                         MakeToken make_token) {
  int count = 0;
  __syncwarp();  // Other lanes may still be reading the sentence before.
  for (int64_t start = begin; start < end; start += kWarp) {
    const int64_t position = start + lane();
    const uint32_t word = position < end ? job.ids[position - job.first_token] : job.n_words;
    const int32_t radius = window_radius(job, word, position);
    const unsigned staying = __ballot_sync(kAllLanes, radius != 0);
    const int place = count + __popc(staying & ((1u << lane()) - 1));
    if (radius != 0) kept[place] = make_token(word, radius, place);
    count += __popc(staying);
  }
  __syncwarp();
  return count;
}

// Each lane brings its own part of the loss, and the whole warp's predictions.
VSM_DEVICE void add_to_tally(const Word2VecWork& work, float lane_loss, int predictions) {
  const float loss = sum_lanes(lane_loss);
  if (lane() == 0) {
    atomicAdd(&work.progress->tally.loss, double{loss});
    atomicAdd(&work.progress->tally.predictions, static_cast<double>(predictions));
  }
}

}  // namespace vsm::cuda
