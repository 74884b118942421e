// The word2vec and doc2vec kernel for rows and windows of any size. Rows stay in device memory.
#include <algorithm>

#include "cuda/logistic_step.cuh"
#include "cuda/step_inputs.cuh"
#include "cuda/stretches.cuh"

namespace vsm::cuda {
namespace {

// In float4.
__host__ VSM_DEVICE int shared_per_warp(bool cbow, int dim) {
  return sizeof(StepMemory) / sizeof(float4) + (cbow ? 2 * row_pieces(dim) : 0);
}

template <bool Cbow, bool Subwords, bool Documents>
class StretchTrainer {
 public:
  VSM_DEVICE StretchTrainer(const Word2VecJob& job, const Word2VecWork& work,
                            const SubwordRings& rings, const Stretch& stretch)
      : job_(job),
        work_(work),
        rings_(rings),
        stretch_(stretch),
        kept_(work.kept + warp_in_grid() * work.longest_stretch),
        memory_(*reinterpret_cast<StepMemory*>(
            shared_memory + warp_in_block() * shared_per_warp(Cbow, combined_dim(job)))),
        rate_(learning_rate(job, stretch)) {}

  VSM_DEVICE void train() {
    int64_t position = stretch_.begin;
    for (int64_t sentence = stretch_.sentence; position < stretch_.end; ++sentence) {
      const int64_t end = sentence_end(job_, stretch_, sentence);
      const int n_kept = subsample_sentence(position, end);
      position = end;
      const Tags tags = Documents ? tags_of(job_, sentence) : Tags{};
      if (has_inputs(job_, n_kept, tags.count)) train_sentence(n_kept, tags);
    }
    add_to_tally(work_, loss_, predictions_);
  }

 private:
  VSM_DEVICE void train_sentence(int n_kept, Tags tags) {
    int n_opened = 0;
    int n_closed = 0;
    for (int centre = 0; centre < n_kept; ++centre, ++n_windows_) {
      const KeptToken token = kept_[centre];
      const int radius = Documents && job_.tags_only ? 0 : token.radius;
      const int first = max(centre - radius, 0);
      const int last = min(centre + radius, n_kept - 1);
      while (Subwords && n_opened <= last) open(kept_[n_opened++]);
      const WindowRows<Documents> inputs = {job_,           work_,        table(), kept_ + first,
                                            centre - first, last - first, tags};
      if constexpr (Cbow) {
        train_cbow(inputs, token.word);
      } else {
        train_skipgram(inputs, token.word);
      }
      const int out_of_reach = last == centre ? centre : centre - job_.window;
      while (Subwords && n_closed <= out_of_reach) close(kept_[n_closed++]);
    }
  }

  VSM_DEVICE int subsample_sentence(int64_t begin, int64_t end) const {
    return subsample(job_, begin, end, kept_, [this](uint32_t word, int32_t radius, int place) {
      if (Subwords) return KeptToken{word, radius, 1, 2u * (place & (rings_.size - 1))};
      return whole_word_token(job_, work_, word, radius);
    });
  }

  VSM_DEVICE float* table() const {
    return Subwords ? rings_.rows + warp_in_grid() * rings_.size * 2 * job_.stride : job_.input;
  }

  VSM_DEVICE float4* row_in(float* table, uint32_t row) const {
    return reinterpret_cast<float4*>(table + int64_t{row} * job_.stride);
  }

  VSM_DEVICE void open(const KeptToken token) const {
    const int64_t first = job_.part_offsets[token.word];
    const int64_t end = job_.part_offsets[token.word + 1];
    for (int piece = lane(); piece < row_pieces(job_.dim); piece += kWarp) {
      float4 sum = {};
      for (int64_t part = first; part < end; ++part) {
        sum = add_scaled(sum, 1, load_lock_free(row_in(job_.input, job_.parts[part]) + piece));
      }
      const float4 mean = scaled(__fdividef(1.0f, end - first), sum);
      row_in(table(), token.row)[piece] = mean;
      row_in(table(), token.row + 1)[piece] = mean;
    }
  }

  VSM_DEVICE void close(const KeptToken token) const {
    const int64_t first = job_.part_offsets[token.word];
    const int64_t end = job_.part_offsets[token.word + 1];
    for (int piece = lane(); piece < row_pieces(job_.dim); piece += kWarp) {
      const float4 change =
          add_scaled(row_in(table(), token.row)[piece], -1, row_in(table(), token.row + 1)[piece]);
      for (int64_t part = first; part < end; ++part) {
        const uint32_t row = job_.parts[part];
        add_atomically(row_in(job_.input, row) + piece, scaled(work_.damping.input[row], change));
      }
    }
  }

  VSM_DEVICE void train_skipgram(const WindowRows<Documents>& inputs, uint32_t target) {
    for (int first = 0; first < inputs.count(); first += kStepInputs) {
      predict(StepRows<Documents>{inputs.from(first), min(inputs.count() - first, kStepInputs)},
              target);
    }
    predictions_ += inputs.count();
  }

  VSM_DEVICE void train_cbow(const WindowRows<Documents>& inputs, uint32_t target) {
    const int pieces = row_pieces(combined_dim(job_));
    float4* const rows = reinterpret_cast<float4*>(&memory_ + 1);
    const CombinedRow combined = {rows, rows + pieces, pieces};
    if (Documents && job_.combine == Combine::kConcatenation) {
      combined.concatenate(inputs);
      predict(combined, target);
      combined.add_to_concatenated(inputs);
    } else {
      const float share = __fdividef(1.0f, inputs.count());
      const bool is_mean = job_.combine == Combine::kMean;
      combined.add_up(inputs, is_mean ? share : 1);
      predict(combined, target);
      combined.add_to_each(inputs, is_mean ? 1 : share);
    }
    predictions_ += 1;
  }

  template <typename Inputs>
  VSM_DEVICE void predict(const Inputs& inputs, uint32_t target) {
    const int count = decision_count(job_, target);
    for (int first = 0; first < count; first += kStepOutputs) {
      const int slot = lane() % kSlots;
      Decision decision = {};
      if (slot < kStepOutputs && first + slot < count) {
        decision = decision_of(job_, stretch_, n_windows_, target, first + slot);
      }
      const bool is_of_path = first >= first_path_decision(job_);
      loss_ += LogisticStep<Inputs>(job_, inputs, memory_)
                   .run(decision, is_of_path, work_.damping.output, rate_);
    }
  }

  const Word2VecJob& job_;
  const Word2VecWork& work_;
  const SubwordRings& rings_;
  const Stretch stretch_;
  KeptToken* const kept_;
  StepMemory& memory_;
  const float rate_;
  int n_windows_ = 0;
  int predictions_ = 0;  // At most the square of the longest stretch, 2^30.
  float loss_ = 0;
};

// Four blocks on a processor leave each thread 128 registers. Skip-gram with subwords or tags needs
// more.
template <bool Cbow, bool Subwords, bool Documents>
__global__ void __launch_bounds__(kMostWarpsPerBlock* kWarp,
                                  (Subwords || Documents) && !Cbow ? 3 : 4)
    word2vec_general(const __grid_constant__ Word2VecJob job,
                     const __grid_constant__ Word2VecWork work,
                     const __grid_constant__ SubwordRings rings) {
  if (warp_in_grid() >= work.n_warps) return;
  while (true) {
    const int64_t next = claim_stretch(work);
    if (next >= work.n_stretches) return;
    StretchTrainer<Cbow, Subwords, Documents>(job, work, rings, work.stretches[next]).train();
  }
}

template <bool Cbow>
auto kernel_for(bool subwords, bool documents) {
  if (documents) return word2vec_general<Cbow, false, true>;
  return subwords ? word2vec_general<Cbow, true, false> : word2vec_general<Cbow, false, false>;
}

auto kernel_for(bool cbow, bool subwords, bool documents) {
  return cbow ? kernel_for<true>(subwords, documents) : kernel_for<false>(subwords, documents);
}

Grid grid_for(bool cbow, int dim, int64_t n_warps, int warps_per_block) {
  const size_t bytes = shared_per_warp(cbow, dim) * sizeof(float4);
  const int warps = std::clamp<int>(kMostSharedBytes / bytes, 1, warps_per_block);
  return {groups_of(warps, n_warps), warps * kWarp, warps * bytes};
}

}  // namespace

void train_with_general_kernel(const Word2VecJob& job, const Word2VecWork& work,
                               const SubwordRings& rings, int warps_per_block, const Queue& queue) {
  fill_with_zeros(work.progress, sizeof(Word2VecProgress), queue);
  launch(kernel_for(job.cbow, job.parts != nullptr, job.tag_offsets != nullptr),
         grid_for(job.cbow, combined_dim(job), work.n_warps, warps_per_block), queue, job, work,
         rings);
}

int resident_general_warps(bool cbow, bool subwords, bool documents, int combined_dim, int device) {
  const Grid grid = grid_for(cbow, combined_dim, 1, kMostWarpsPerBlock);
  if (grid.shared_bytes > kMostSharedBytes) return 0;
  const auto kernel = kernel_for(cbow, subwords, documents);
  return resident_blocks(kernel, grid.threads, grid.shared_bytes, device) * grid.threads / kWarp;
}

}  // namespace vsm::cuda
