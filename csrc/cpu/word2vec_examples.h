// The examples of one stretch of text: its kept tokens, their windows, its noise, and their rows.
#pragma once

#include "common/word2vec.h"
#include "cpu/kernels.h"
#include "cpu/prefetch_queue.h"

namespace vsm::VSM_LEVEL {

VSM_INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

// Where a row can be read. It is not copied, so this is the address to prefetch.
VSM_INLINE float* address_of(const ThreadTable& table, uint32_t row) {
  const uintptr_t shared = reinterpret_cast<uintptr_t>(table.shared);
  const uintptr_t hot = reinterpret_cast<uintptr_t>(table.hot);
  const uintptr_t is_hot = -static_cast<uintptr_t>(row < table.n_hot);
  const uintptr_t start = shared ^ ((shared ^ hot) & is_hot);  // A branch would be a coin toss.
  return reinterpret_cast<float*>(start) + int64_t{row} * table.stride;
}

// Where this thread trains a row.
VSM_INLINE float* row_of(const ThreadTable& table, uint32_t row) {
  return table.copies ? copy_of(*table.copies, row) : address_of(table, row);
}

// Each part is found for the whole stretch in one tight loop, so that its cache misses overlap, and
// so that training knows early which rows to prefetch. Tokens are numbered as they are kept.
struct Examples : Word2VecScratch {
  // These are copies, so the compiler knows that stores to the tables cannot change them.
  const Word2VecJob job;
  const Stretch stretch;
  const ThreadTables tables;
  const int64_t width;           // The dimension, in whole vectors.
  const int64_t combined_width;  // Of CBOW's one vector, and of an output.
  const float rate;
  int n_tokens = 0;

  VSM_INLINE Examples(const Word2VecJob& job, const Stretch& stretch, const ThreadTables& tables,
                      const Word2VecScratch& scratch)
      : Word2VecScratch(scratch),
        job(job),
        stretch(stretch),
        tables(tables),
        width((job.dim + kLanes - 1) / kLanes * kLanes),
        combined_width(job.combined_stride - job.stride + width),
        rate(learning_rate(job, stretch)) {}

  // Subsamples the stretch. A token that is left with no input is dropped too.
  VSM_INLINE void find_windows() {
    const uint32_t* const ids = job.ids + (stretch.begin - job.first_token);
    const int64_t length = stretch.end - stretch.begin;
    find_radii(job, ids, stretch.begin, length, radii);
    int64_t at = 0;
    int kept = 0;
    for (int64_t sentence = stretch.sentence; at < length; ++sentence) {
      const int first = kept;
      for (const int64_t end = sentence_end(job, stretch, sentence) - stretch.begin; at < end;
           ++at) {
        const int32_t radius = radii[at];
        words[kept] = ids[at];
        radii[kept] = radius;
        kept += radius != 0;
      }
      if (job.tag_offsets) {
        kept = add_tags(tags_of(job, sentence), first, kept);
      } else if (kept == first + 1) {
        kept = first;
      }
      for (int token = first; token < kept; ++token) {
        const int32_t left = token - radii[token];
        const int32_t right = token + radii[token];
        windows[token] = {left < first ? first : left, right < kept ? right : kept - 1};
      }
    }
    n_tokens = kept;
  }

  VSM_INLINE void find_input_rows() const {
    if (!job.tags_only) find_rows(tables.input, words, n_tokens, input_rows);
  }

  VSM_INLINE Tags tags_at(int token) const { return job.tag_offsets ? tags[token] : Tags{}; }

  VSM_INLINE float* tag_row(Tags some, int i) const { return row_of(tables.input, some.rows[i]); }

  // The rows of the targets, and of the noise for `n_draws` windows. Returns the size of a draw:
  // negative i of window w is then noise[w * size + noise_places[i]].
  VSM_INLINE int32_t find_output_rows(int64_t n_draws, int32_t noise_uses) const {
    Word2VecJob sharing = job;
    sharing.noise_uses = noise_uses;
    for (int i = 0; i < job.negatives; ++i) noise_places[i] = noise_place(sharing, i);
    const int32_t draw_size = words_per_draw(sharing);
    const int64_t n_noise = n_draws * draw_size + noise_places[job.negatives - 1];
    find_rows(tables.output, words, n_tokens, target_rows);
    draw_noise(job, stretch, n_noise, noise);
    find_rows(tables.output, noise, n_noise, noise_rows);
    return draw_size;
  }

  VSM_INLINE float* shift_of(uint32_t word) const { return row_of(tables.shift, word); }

  VSM_INLINE bool is_frozen(int token) const { return job.frozen && job.frozen[words[token]]; }

 private:
  // Gives a document's tokens their tags. Returns the end of those that stay.
  VSM_INLINE int add_tags(Tags own, int first, int end) const {
    if (first == end || !has_inputs(job, end - first, own.count)) return first;
    for (int i = 0; i < own.count; ++i) prefetch_row(address_of(tables.input, own.rows[i]), width);
    for (int token = first; token < end; ++token) {
      tags[token] = own;
      if (job.tags_only) radii[token] = 0;
    }
    return end;
  }

  static VSM_OUTLINED void find_radii(const Word2VecJob job, const uint32_t* __restrict ids,
                                      int64_t position, int64_t count, int32_t* __restrict radii) {
    for (int64_t i = 0; i < count; i += kFloatsPerLine) __builtin_prefetch(ids + i);
    // The look-ups come first, alone, which leaves arithmetic that the compiler vectorises.
    for (int64_t i = 0; i < count; ++i) radii[i] = job.keep[smaller(ids[i], job.n_words - 1)];
    for (int64_t i = 0; i < count; ++i) {
      radii[i] = radius_if_kept(job, ids[i] < job.n_words, radii[i], position + i);
    }
  }

  static VSM_OUTLINED void draw_noise(const Word2VecJob job, const Stretch stretch, int64_t count,
                                      uint32_t* __restrict noise) {
    for (int64_t i = 0; i < count; ++i) {
      __builtin_prefetch(job.noise + alias_index(job.n_words, noise_bits(job, stretch, i)));
    }
    for (int64_t i = 0; i < count; ++i) noise[i] = noise_word(job, stretch, i);
  }

  static VSM_OUTLINED void find_rows(const ThreadTable table, const uint32_t* words, int64_t count,
                                     float** __restrict rows) {
    if (!table.copies) {
      for (int64_t i = 0; i < count; ++i) rows[i] = address_of(table, words[i]);
      return;
    }
    constexpr int kRowsAhead = 12;
    for (int64_t i = 0; i < count; ++i) {
      const float* const later = address_of(table, words[smaller(i + kRowsAhead, count - 1)]);
      for (int at = 0; at < table.stride; at += kFloatsPerLine) __builtin_prefetch(later + at);
      rows[i] = copy_of(*table.copies, words[i]);
    }
  }
};

}  // namespace vsm::VSM_LEVEL
