// What a word2vec or doc2vec kernel is given, and how every device turns text into examples.
#pragma once

#include <stdint.h>

#include "common/portable.h"
#include "common/random.h"

namespace vsm {

// One gradient step covers at most this many output rows and input rows. A window with more is
// trained in several steps, each seeing the changes of the one before.
constexpr int kStepOutputs = 6;
constexpr int kStepInputs = 16;

// With kTreeAndNegatives, an output row is a word's own for negative sampling, and then a node's.
enum class Loss : int32_t { kNegativeSampling, kNce, kHierarchicalSoftmax, kTreeAndNegatives };

// How CBOW makes one vector of its inputs. Each input gets the whole of that vector's change from a
// mean, an equal share of it from a sum, and its own part of it from a concatenation.
enum class Combine : int32_t { kMean, kSum, kConcatenation };

// Consecutive tokens that one worker trains on. Windows do not reach out of a stretch.
struct Stretch {
  int64_t begin;
  int64_t end;
  int64_t sentence;     // The one that holds `begin`.
  int64_t tokens_done;  // By the whole run before this stretch; sets the learning rate.
};

// Each worker adds to one of these.
struct Tally {
  double loss;
  double predictions;
};

// A factor for the changes to each row, where thousands of workers would overshoot together.
struct Damping {
  const float* input;
  const float* output;
};

struct Word2VecJob {
  // A part of the corpus: ids[0] is the token at `first_token`, offsets[0] the start of sentence
  // `first_sentence`. An id that is not below `n_words` is a rare word.
  const uint32_t* ids;
  const int64_t* offsets;
  int64_t first_token;
  int64_t first_sentence;
  int64_t n_sentences;

  const uint32_t* keep;  // A word stays if 32 random bits do not exceed its entry.
  const AliasSlot* noise;
  const int64_t* path_offsets;  // Into `path_steps`, for each word.
  const uint32_t* path_steps;   // 2 * node + the turn taken there.
  uint32_t n_words;

  // With subwords, a word's input is the mean of its parts, which are rows of `input`.
  const int64_t* part_offsets;  // Into `parts`, for each word. Null without subwords.
  const uint32_t* parts;
  uint32_t n_inputs;
  const bool* frozen;  // Words whose input never changes. It may be null, and is with subwords.

  // Rows are `stride` floats apart and hold zeros past `dim`.
  float* input;
  float* output;
  float* shift;  // NCE's b - log(k q), for each word.
  int32_t dim;
  int32_t stride;

  bool cbow;
  Loss loss;
  int32_t window;
  bool full_windows;  // Otherwise each radius is drawn from 1 to `window`.
  int32_t negatives;
  int32_t noise_uses;  // How many windows use each noise word: see noise_place.
  uint64_t token_key;
  uint64_t noise_key;
  double first_rate;
  double rate_drop_per_token;

  // In doc2vec, a sentence is a document, and its tags are further inputs of each of its windows.
  const int64_t* tag_offsets;  // Into `tags`, for each sentence of the corpus. Null in word2vec.
  const uint32_t* tags;        // Rows of `input`.
  bool tags_only;              // The words are predicted, but are not inputs.

  Combine combine;
  int32_t combined_stride;  // Of CBOW's one vector: `stride` for each row that is concatenated.
  int32_t output_stride;    // The same, or twice that with kTreeAndNegatives.
};

VSM_PORTABLE bool has_tree(const Word2VecJob& job) {
  return job.loss == Loss::kHierarchicalSoftmax || job.loss == Loss::kTreeAndNegatives;
}

VSM_PORTABLE bool has_noise(const Word2VecJob& job) {
  return job.loss != Loss::kHierarchicalSoftmax;
}

// Where a node's vector starts in its output row.
VSM_PORTABLE int32_t node_column(const Word2VecJob& job) {
  return job.output_stride - job.combined_stride;
}

// How many floats of CBOW's one vector, and of an output, can be other than zero.
VSM_PORTABLE int32_t combined_dim(const Word2VecJob& job) {
  return job.combined_stride - job.stride + job.dim;
}

struct Tags {
  const uint32_t* rows;
  int32_t count;
};

VSM_PORTABLE Tags tags_of(const Word2VecJob& job, int64_t sentence) {
  const int64_t* const range = job.tag_offsets + sentence;
  return {job.tags + range[0], static_cast<int32_t>(range[1] - range[0])};
}

// Whether the kept tokens of a sentence have any input from which to be predicted.
VSM_PORTABLE bool has_inputs(const Word2VecJob& job, int n_kept, int n_tags) {
  return n_tags > 0 || (n_kept > 1 && !job.tags_only);
}

// A concatenation is the tags, `window` tokens before the centre, and as many after it. This gives
// the token at each of those last places. Where the sentence has none, the padding row stands in.
VSM_PORTABLE int32_t concatenated_token(const Word2VecJob& job, int32_t centre, int32_t place) {
  return centre - job.window + place + (place >= job.window);
}

VSM_PORTABLE uint32_t padding_row(const Word2VecJob& job) { return job.n_inputs - 1; }

VSM_PORTABLE float learning_rate(const Word2VecJob& job, const Stretch& stretch) {
  return static_cast<float>(job.first_rate - job.rate_drop_per_token * stretch.tokens_done);
}

// window_radius, for a word whose entry of job.keep has been looked up.
VSM_PORTABLE int32_t radius_if_kept(const Word2VecJob& job, bool known, uint32_t keep,
                                    int64_t position) {
  const uint64_t bits = random_bits(job.token_key, position);
  const bool kept = known & (static_cast<uint32_t>(bits) <= keep);
  const uint32_t drawn = 1 + below(static_cast<uint32_t>(bits >> 32), job.window);
  const uint32_t radius = job.full_windows ? job.window : drawn;
  return static_cast<int32_t>(radius & -static_cast<uint32_t>(kept));
}

// The radius of the window around the token at `position`, or 0 if the token is dropped.
VSM_PORTABLE int32_t window_radius(const Word2VecJob& job, uint32_t word, int64_t position) {
  const bool known = word < job.n_words;
  return radius_if_kept(job, known, job.keep[known ? word : 0], position);
}

VSM_PORTABLE bool is_frozen(const Word2VecJob& job, uint32_t word) {
  return job.frozen && job.frozen[word];
}

// With subwords, a token is opened when a window first reaches it: the mean of its parts goes into
// a ring of rows, and is trained there. Once no window of its sentence can reach it, it is closed:
// what it has learned is added to each part. The ring has this many places, a power of two.
VSM_PORTABLE int32_t ring_size(int64_t window, int64_t longest_stretch) {
  int32_t size = 1;
  while (size <= 2 * window && size < longest_stretch) size *= 2;
  return size;
}

// Fetching rows is most of the cost of training, so a noise word is used by several windows while
// its row is in the cache. They are kNoiseSpacing apart: neighbouring windows share input words,
// which would meet the same noise twice and learn less.
constexpr int kNoiseSpacing = 11;

// A stretch has a draw of this many noise words for each of its windows.
VSM_PORTABLE int32_t words_per_draw(const Word2VecJob& job) {
  return (job.negatives + job.noise_uses - 1) / job.noise_uses;
}

// Where a window's negative is among the stretch's noise words, counted from the window's own draw.
VSM_PORTABLE int32_t noise_place(const Word2VecJob& job, int32_t negative) {
  const int32_t size = words_per_draw(job);
  return negative / size * kNoiseSpacing * size + negative % size;
}

VSM_PORTABLE uint64_t noise_bits(const Word2VecJob& job, const Stretch& stretch, int64_t index) {
  return random_bits(random_bits(job.noise_key, stretch.begin), index);
}

VSM_PORTABLE uint32_t noise_word(const Word2VecJob& job, const Stretch& stretch, int64_t index) {
  return draw_alias(job.noise, job.n_words, noise_bits(job, stretch, index));
}

// Negative sampling skips a draw of the target. NCE must keep it, or the noise would not follow q.
VSM_PORTABLE bool skips_noise(const Word2VecJob& job, uint32_t noise, uint32_t target) {
  return noise == target && job.loss != Loss::kNce;
}

// Predicting a word is a series of yes-or-no decisions, each made by one output row.
struct Decision {
  uint32_t row;
  bool used;
  bool positive;
};

VSM_PORTABLE int32_t path_length(const Word2VecJob& job, uint32_t target) {
  return static_cast<int32_t>(job.path_offsets[target + 1] - job.path_offsets[target]);
}

// The word and its negatives come first. The path comes next, and starts a step of its own.
VSM_PORTABLE int32_t first_path_decision(const Word2VecJob& job) {
  return has_noise(job) ? (job.negatives + kStepOutputs) / kStepOutputs * kStepOutputs : 0;
}

VSM_PORTABLE int32_t decision_count(const Word2VecJob& job, uint32_t target) {
  return has_tree(job) ? first_path_decision(job) + path_length(job, target) : 1 + job.negatives;
}

// Decision `index` of the stretch's window number `window`, worked out from nothing else.
VSM_PORTABLE Decision decision_of(const Word2VecJob& job, const Stretch& stretch, int64_t window,
                                  uint32_t target, int32_t index) {
  if (const int32_t level = index - first_path_decision(job); level >= 0) {
    const uint32_t step = job.path_steps[job.path_offsets[target] + level];
    return {step >> 1, true, (step & 1) != 0};
  }
  if (index == 0) return {target, true, true};
  if (index > job.negatives) return {};
  const int64_t place = window * words_per_draw(job) + noise_place(job, index - 1);
  const uint32_t noise = noise_word(job, stretch, place);
  return {noise, !skips_noise(job, noise, target), false};
}

// Where `sentence` stops within the stretch. The last sentence given runs to the stretch's end.
VSM_PORTABLE int64_t sentence_end(const Word2VecJob& job, const Stretch& stretch,
                                  int64_t sentence) {
  const int64_t next = sentence - job.first_sentence + 1;
  if (next >= job.n_sentences) return stretch.end;
  return job.offsets[next] < stretch.end ? job.offsets[next] : stretch.end;
}

}  // namespace vsm
