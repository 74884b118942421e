// The word2vec kernel for rows of up to 128 floats: a lane has one float4 of each row, the inputs
// wait in a ring in shared memory, and the outputs in registers. A block is one warp, so that a
// processor fits as many rings as its shared memory allows.
#include <type_traits>

#include "cuda/decisions.cuh"
#include "cuda/input_ring.cuh"
#include "cuda/register_step.cuh"
#include "cuda/stretches.cuh"

namespace vsm::cuda {
namespace {

// Sixteen blocks on a processor leave each thread 128 registers. Skip-gram with NCE needs more.
template <bool Cbow, Loss TheLoss>
constexpr int kBlocksPerProcessor = !Cbow && TheLoss == Loss::kNce ? 12 : 16;

// Shared memory holds a StepExchange, the ring, and the noise buffer.
constexpr int kRingStart = sizeof(StepExchange) / sizeof(float4);

__host__ VSM_DEVICE int64_t noise_start(const Word2VecJob& job) {
  return kRingStart + ring_pieces(job);
}

// The tokens around a centre, by their places in the sentence. There is at least one.
struct Context {
  int first;
  int centre;
  int size;

  VSM_DEVICE int last() const { return first + size; }
  VSM_DEVICE int place(int i) const { return first + i < centre ? first + i : first + i + 1; }
};

template <bool Cbow, Loss TheLoss, bool Subwords>
class RingTrainer {
 public:
  VSM_DEVICE RingTrainer(const Word2VecJob& job, const Word2VecWork& work)
      : job_(job),
        work_(work),
        kept_(held(work.kept + blockIdx.x * work.longest_stretch)),
        own_output_(held(own_output())),
        ring_(job, work, kRingStart),
        decisions_(job, reinterpret_cast<uint32_t*>(shared_memory + noise_start(job))),
        step_(job, work, *reinterpret_cast<StepExchange*>(shared_memory)) {}

  VSM_DEVICE void train(const Stretch& stretch) {
    const auto make_token = [this](uint32_t word, int32_t radius, int) {
      return Subwords ? KeptToken{word, radius, 1, word}
                      : whole_word_token(job_, work_, word, radius);
    };
    rate_ = learning_rate(job_, stretch);
    predictions_ = 0;
    decisions_.start_stretch();
    int64_t position = stretch.begin;
    for (int64_t sentence = stretch.sentence; position < stretch.end; ++sentence) {
      const int64_t end = sentence_end(job_, stretch, sentence);
      const int n_kept = subsample(job_, position, end, kept_, make_token);
      if (n_kept > 1) train_sentence(stretch, n_kept);
      position = end;
    }
    add_to_tally(work_, step_.take_loss(), predictions_);
  }

 private:
  VSM_DEVICE void train_sentence(const Stretch& stretch, int n_kept) {
    ring_.start_sentence();
    for (int centre = 0; centre < n_kept; ++centre) {
      const KeptToken token = kept_[centre];
      const int first = max(centre - token.radius, 0);
      const int last = min(centre + token.radius, n_kept - 1);
      decisions_.start_window(stretch, token.word);
      if constexpr (Cbow) {
        train_cbow({first, centre, last - first});
      } else {
        train_skipgram({first, centre, last - first});
      }
      ring_.close_through(last == centre ? centre : centre - job_.window, kept_);
    }
  }

  // Tokens are opened once a step has begun, so that their rows and its outputs load together.
  // There is always a step, even for the empty path of a tree with one word.
  VSM_DEVICE void train_skipgram(const Context& context) {
    int start = 0;
    do {
      const int n_inputs = min(context.size - start, kStepInputs);
      // Lane i finds the slot of input i. The centre makes up an odd pair, and is left unchanged.
      const int place = lane() < n_inputs ? context.place(start + lane()) : context.centre;
      const unsigned slots = ring_.slot_of(place);
      int first = 0;
      do {
        step_.begin(decisions_.at(first + own_output_), rate_);
        ring_.open_through(context.last(), kept_);
        train_pairs(slots, n_inputs);
        step_.end();
        first += kStepOutputs;
      } while (first < decisions_.count());
      start += kStepInputs;
    } while (start < context.size);
    predictions_ += context.size;
  }

  VSM_DEVICE void train_pairs(unsigned slots, int n_inputs) {
    VSM_NO_UNROLL for (int pair = 0; pair < n_inputs; pair += 2) {
      const int input = pair + own_input();
      const unsigned own_slot = __shfl_sync(kAllLanes, slots, input);
      const unsigned other_slot = __shfl_sync(kAllLanes, slots, input ^ 1);
      float4 own = ring_.load(own_slot);
      float4 other = ring_.load(other_slot);
      step_.train_pair(own, other, input < n_inputs);
      ring_.store(own_slot, own);
      ring_.store(other_slot, other);
    }
  }

  VSM_DEVICE void train_cbow(const Context& context) {
    step_.begin(decisions_.at(own_output_), rate_);
    ring_.open_through(context.last(), kept_);
    float4 sum = ring_.add_up(context.first, context.centre, {});
    sum = ring_.add_up(context.centre + 1, context.last() + 1, sum);
    const float4 mean = scaled(fast_reciprocal(context.size), sum);
    float4 change = step_.train_one(mean, {});
    step_.end();
    VSM_NO_UNROLL for (int first = kStepOutputs; first < decisions_.count();
                       first += kStepOutputs) {
      step_.begin(decisions_.at(first + own_output_), rate_);
      change = step_.train_one(mean, change);
      step_.end();
    }
    ring_.add_to_each(context.first, context.centre, change);
    ring_.add_to_each(context.centre + 1, context.last() + 1, change);
    predictions_ += 1;
  }

  const Word2VecJob& job_;
  const Word2VecWork& work_;
  KeptToken* const kept_;
  const int own_output_;
  InputRing<Subwords> ring_;
  std::conditional_t<TheLoss == Loss::kHierarchicalSoftmax, PathDecisions, NoiseDecisions<TheLoss>>
      decisions_;
  RegisterStep<TheLoss == Loss::kNce> step_;
  float rate_;
  int predictions_;
};

template <bool Cbow, Loss TheLoss, bool Subwords>
__global__ void __launch_bounds__(kWarp, (kBlocksPerProcessor<Cbow, TheLoss>))
    word2vec_ring(const __grid_constant__ Word2VecJob job,
                  const __grid_constant__ Word2VecWork work) {
  RingTrainer<Cbow, TheLoss, Subwords> trainer(job, work);
  for (int64_t next = claim_stretch(work); next < work.n_stretches; next = claim_stretch(work)) {
    trainer.train(work.stretches[next]);
  }
}

template <bool Cbow, bool Subwords>
auto kernel_for(Loss loss) {
  if (loss == Loss::kNegativeSampling)
    return word2vec_ring<Cbow, Loss::kNegativeSampling, Subwords>;
  if (loss == Loss::kNce) return word2vec_ring<Cbow, Loss::kNce, Subwords>;
  return word2vec_ring<Cbow, Loss::kHierarchicalSoftmax, Subwords>;
}

auto kernel_for(const Word2VecJob& job) {
  if (job.parts)
    return job.cbow ? kernel_for<true, true>(job.loss) : kernel_for<false, true>(job.loss);
  return job.cbow ? kernel_for<true, false>(job.loss) : kernel_for<false, false>(job.loss);
}

size_t shared_bytes(const Word2VecJob& job) {
  const int64_t noise_words = has_noise(job) ? NoiseBuffer::words_needed(job) : 0;
  return noise_start(job) * sizeof(float4) + noise_words * sizeof(uint32_t);
}

bool fits(const Word2VecJob& job) {
  const bool is_plain =
      !job.tag_offsets && job.combine == Combine::kMean && job.loss != Loss::kTreeAndNegatives;
  return is_plain && job.dim <= kMostRingDim && shared_bytes(job) <= kMostSharedBytes;
}

}  // namespace

void train_with_ring_kernel(const Word2VecJob& job, const Word2VecWork& work, const Queue& queue) {
  if (!fits(job)) throw std::invalid_argument("the job is too large for the ring kernel");
  fill_with_zeros(work.progress, sizeof(Word2VecProgress), queue);
  launch(kernel_for(job), {work.n_warps, kWarp, shared_bytes(job)}, queue, job, work);
}

int resident_ring_warps(const Word2VecJob& job, int device) {
  return fits(job) ? resident_blocks(kernel_for(job), kWarp, shared_bytes(job), device) : 0;
}

}  // namespace vsm::cuda
