// Only the document's vector changes, so all the rest of a decision is known beforehand. The
// decisions of a few words are listed first, whatever the loss, and then taken sixteen to a step.
#include "cpu/doc2vec_epoch.h"

#include "cpu/logistic.h"
#include "cpu/word2vec_examples.h"

namespace vsm::VSM_LEVEL {
namespace {

// prefetch_row is for writing, and would take a row away from the other threads that read it.
VSM_INLINE void prefetch_to_read(const float* row, int64_t width) {
  for (int64_t column = 0; column < width; column += kFloatsPerLine) {
    __builtin_prefetch(row + column);
  }
}

template <bool HasContext>
class DocumentEpoch : InferenceScratch {
 public:
  VSM_INLINE DocumentEpoch(const Word2VecJob& job, const InferenceEpoch& epoch,
                           const InferenceScratch& scratch)
      : InferenceScratch(scratch),
        job_(job),
        epoch_(epoch),
        width_((job.dim + kLanes - 1) / kLanes * kLanes),
        noise_key_(~epoch.key) {
    job_.token_key = epoch.key;
  }

  VSM_INLINE void run() {
    subsample();
    for (int64_t first = 0; first < n_kept_; first += kWordsAtOnce) {
      const int64_t end = smaller(first + kWordsAtOnce, n_kept_);
      for (int64_t token = first; token < end; ++token) {
        for (int i = 0; i < job_.negatives; ++i) {
          __builtin_prefetch(job_.noise + alias_index(job_.n_words, noise_bits_of(token, i)));
        }
      }
      n_decisions_ = 0;
      for (int64_t token = first; token < end; ++token) {
        list_decisions(token, contexts + (HasContext ? (token - first) * job_.combined_stride : 0));
      }
      for (int next = 0; next < n_decisions_; next += kStep) step(next);
    }
  }

 private:
  static constexpr int kStep = 16;

  VSM_INLINE void subsample() {
    for (int64_t i = 0; i < epoch_.n_words; ++i) {
      words[n_kept_] = epoch_.words[i];
      const uint32_t keep = epoch_.subsamples ? job_.keep[epoch_.words[i]] : UINT32_MAX;
      radii[n_kept_] = radius_if_kept(job_, true, keep, i);
      n_kept_ += radii[n_kept_] != 0;
    }
  }

  VSM_INLINE uint64_t noise_bits_of(int64_t token, int negative) const {
    return random_bits(noise_key_, token * job_.negatives + negative);
  }

  VSM_INLINE const float* input_row(uint32_t row) const {
    return job_.input + int64_t{row} * job_.stride;
  }

  // Writes the words' part of the input. Returns how many vectors are added up in that input.
  VSM_INLINE float combine_words(int64_t centre, float* context) const {
    if (job_.combine == Combine::kConcatenation) {
      float* const after_tags = context + job_.combined_stride - 2 * job_.window * job_.stride;
      for (int place = 0; place < 2 * job_.window; ++place) {
        const int64_t token = centre + concatenated_token(job_, 0, place);
        const bool is_there = token >= 0 && token < n_kept_;
        const float* const row = input_row(is_there ? words[token] : padding_row(job_));
        float* const copy = after_tags + place * job_.stride;
        for (int i = 0; i < width_; i += kLanes) store(copy + i, load(row + i));
      }
      return 1;
    }
    const int64_t first = centre - smaller(radii[centre], centre);
    const int64_t last = smaller(centre + radii[centre], n_kept_ - 1);
    const float count = static_cast<float>(last - first + 1);
    for_each_tile(width_, [&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
      Floats sum[Tile] = {};
      for (int64_t i = first; i < last; ++i) {
        add_to_tile(sum, tile_at(input_row(words[i + (i >= centre)]), column));
      }
      if (job_.combine == Combine::kMean) scale_tile(sum, 1 / count);
      store_tile(context + column, sum);
    });
    return count;
  }

  VSM_INLINE void list_decisions(int64_t token, float* context) {
    const float share = HasContext ? 1 / combine_words(token, context) : 1;
    const bool is_sum = job_.combine == Combine::kSum;
    const auto add = [&](uint32_t row, int column, bool positive) VSM_INLINE_LAMBDA {
      const float* const output = job_.output + int64_t{row} * job_.output_stride + column;
      if (n_decisions_ < kStep) prefetch_to_read(output, width_);
      decisions[n_decisions_++] = {.output = output,
                                   .context = context,
                                   .score_weight = is_sum ? 1 : share,
                                   .change_weight = is_sum ? share : 1,
                                   .shift = job_.shift ? job_.shift[row] : 0,
                                   .positive = positive};
    };
    const uint32_t target = words[token];
    if (has_noise(job_)) {
      add(target, 0, true);
      for (int i = 0; i < job_.negatives; ++i) {
        const uint32_t noise = draw_alias(job_.noise, job_.n_words, noise_bits_of(token, i));
        if (!skips_noise(job_, noise, target)) add(noise, 0, false);
      }
    }
    if (has_tree(job_)) {
      for (int64_t i = job_.path_offsets[target]; i < job_.path_offsets[target + 1]; ++i) {
        add(job_.path_steps[i] >> 1, node_column(job_), job_.path_steps[i] & 1);
      }
    }
  }

  VSM_INLINE void step(int first) const {
    const DocumentDecision* const some = decisions + first;
    const int count = smaller(n_decisions_ - first, kStep);
    Floats sums[kStep];
    uint32_t positives = 0;
    VSM_UNROLL for (Floats& sum : sums) sum = Floats{};
    for_each_tile(width_, [&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
      Floats vector[Tile];
      load_tile(epoch_.vector + column, vector);
      for (int n = 0; n < count; ++n) {
        prefetch_to_read(tile_at(output_at(first + n + kStep), column), Tile * kLanes);
        sums[n] = add_dot_product(sums[n], vector, tile_at(some[n].output, column));
      }
    });
    for (int n = 0; n < count; ++n) {
      if constexpr (HasContext) sums[n] = some[n].score_weight * sums[n] + context_score(first + n);
      if (job_.shift) sums[n] += Floats{some[n].shift};
      positives |= uint32_t{some[n].positive} << n;
    }
    float gains[kStep];
    Floats losses = {};
    VSM_UNROLL for (int n = 0; n < kStep; n += kLanes) {
      store(gains + n, gains_for(sum_each(sums + n), positives >> n, ~0u, epoch_.rate, losses));
    }
    for_each_tile(width_, [&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
      Floats change[Tile] = {};
      for (int n = 0; n < count; ++n) {
        const float gain = HasContext ? gains[n] * some[n].change_weight : gains[n];
        const float* const output = tile_at(some[n].output, column);
        VSM_UNROLL for (int t = 0; t < Tile; ++t) change[t] += gain * load(output + t * kLanes);
      }
      add_to_row(epoch_.vector + column, change);
    });
  }

  // To prefetch, so past the last decision any row will do.
  VSM_INLINE const float* output_at(int index) const {
    return decisions[smaller(index, n_decisions_ - 1)].output;
  }

  VSM_INLINE Floats context_score(int index) const {
    const DocumentDecision& decision = decisions[index];
    Floats sum = {};
    const int64_t width = job_.combined_stride - job_.stride + width_;
    for_each_tile(width, [&]<int Tile>(int64_t column) VSM_INLINE_LAMBDA {
      if (width > width_) prefetch_to_read(tile_at(output_at(index + 2), column), Tile * kLanes);
      Floats context[Tile];
      load_tile(tile_at(decision.context, column), context);
      sum += add_dot_product(Floats{}, context, tile_at(decision.output, column));
    });
    return sum;
  }

  Word2VecJob job_;
  const InferenceEpoch epoch_;
  const int64_t width_;
  const uint64_t noise_key_;
  int64_t n_kept_ = 0;
  int n_decisions_ = 0;
};

}  // namespace

void infer_document(const Word2VecJob& job, const InferenceEpoch& epoch,
                    const InferenceScratch& scratch) {
  if (job.tags_only) return DocumentEpoch<false>(job, epoch, scratch).run();
  DocumentEpoch<true>(job, epoch, scratch).run();
}

}  // namespace vsm::VSM_LEVEL
