#include "nn/dcnn.h"

#include "cpu/nn/matmul.h"
#include "cpu/nn/tasks.h"
#include "nn/convolution.h"

namespace vsm::VSM_LEVEL {
namespace {

using nn::DcnnGradient;

constexpr int kMostParts = 16;

// The offsets of sentences `first` to `end`, from 0, with `extra` more rows in each.
class Offsets {
 public:
  Offsets(const int64_t* of_batch, int64_t first, int64_t end, int64_t extra = 0)
      : memory_(2 * (end - first + 1)), count_(end - first) {
    for (int64_t i = 0; i <= count_; ++i) {
      data()[i] = of_batch[first + i] - of_batch[first] + i * extra;
    }
  }

  int64_t* data() const { return reinterpret_cast<int64_t*>(memory_.floats); }
  int64_t n_rows() const { return data()[count_]; }

 private:
  Scratch memory_;
  int64_t count_;
};

// Sentences `first` to `end` of a batch. Each function writes the gradient of its inputs.
struct Part {
  const DcnnGradient& job;
  int64_t first, end;

  void run_from_layer(int number, const int64_t* offsets, const float* inputs,
                      float* to_inputs) const {
    if (number == job.n_layers) return classify(inputs, to_inputs);
    const DcnnGradient::Layer& layer = job.layers[number];
    const int64_t channels = layer.bias.size;
    const Offsets tokens(offsets, first, end), wide(offsets, first, end, layer.width - 1);
    const Offsets kept(layer.kept_offsets, first, end);
    const nn::ConvolutionJob convolution = {layer.width,
                                            layer.input_maps,
                                            layer.output_maps,
                                            layer.dim,
                                            {end - first, tokens.data()},
                                            tokens.n_rows()};
    const nn::PoolingJob pooling = {channels, end - first, wide.data(), kept.data(),
                                    job.activation};
    const int64_t n_kept = kept.n_rows() * channels;
    const Scratch convolved(wide.n_rows() * channels);  // And later its gradient.
    const Scratch pooled(n_kept), to_pooled(n_kept), places(n_kept);
    int32_t* const chosen = reinterpret_cast<int32_t*>(places.floats);

    run_job(nn::Convolve{convolution, layer.filters.values, inputs, convolved.floats}, 1);
    run_job(nn::PoolForward{pooling, convolved.floats, layer.bias.values, chosen, pooled.floats},
            1);
    run_from_layer(number + 1, layer.kept_offsets, pooled.floats, to_pooled.floats);
    run_job(nn::PoolBackward{pooling, pooled.floats, chosen, to_pooled.floats, convolved.floats,
                             layer.bias.gradient},
            1);
    run_job(nn::ConvolveToInputs{convolution, layer.filters.values, convolved.floats, to_inputs},
            1);
    run_job(nn::ConvolveToFilters{convolution, inputs, convolved.floats, layer.filters.gradient},
            1);
  }

  void classify(const float* vectors, float* to_vectors) const {
    const int64_t n = end - first, size = job.size, n_classes = job.n_classes;
    const Scratch thinned(n * size), scores(n * n_classes);
    nn::Bags targets = job.targets;
    const bool is_multilabel = targets.offsets != nullptr;
    (is_multilabel ? targets.chosen : targets.items) += first;

    drop_out(vectors, thinned.floats);
    multiply({n,
              size,
              n_classes,
              {thinned.floats, size, 1},
              {job.output.values, n_classes, 1},
              nullptr,
              scores.floats,
              n_classes,
              false});
    run_job(nn::ClassLoss{{n, 0},
                          targets,
                          is_multilabel,
                          n_classes,
                          job.class_weights,
                          job.output_bias.values,
                          scores.floats,
                          job.losses + first,
                          job.output_bias.gradient},
            1);
    const nn::Matrix to_scores = {scores.floats, n_classes, 1};
    multiply({size,
              n,
              n_classes,
              {thinned.floats, 1, size},
              to_scores,
              nullptr,
              job.output.gradient,
              n_classes,
              true});
    multiply({n,
              n_classes,
              size,
              to_scores,
              {job.output.values, 1, n_classes},
              nullptr,
              to_vectors,
              size,
              false});
    drop_out(to_vectors, to_vectors);
  }

  void drop_out(const float* from, float* to) const {
    const nn::DropoutMask mask = job.mask;
    for (int64_t i = first; i < end; ++i, from += job.size, to += job.size) {
      const uint32_t key = mask.key_of(i);
      Team::each(job.size,
                 [&](auto at) { at.store(to, mask.applied(key, at.places(), at.load(from))); });
    }
  }
};

// Calls body(weights, start) for each array, where `start` is its place in a part's own gradients.
// Returns the size of those.
template <typename Job, typename Body>
int64_t each_weights(Job& job, const Body& body) {
  int64_t start = 0;
  const auto visit = [&](auto& weights) {
    body(weights, start);
    start += groups_of(kFloatsPerLine, weights.size) * kFloatsPerLine;
  };
  for (int i = 0; i < job.n_layers; ++i) {
    visit(job.layers[i].filters);
    visit(job.layers[i].bias);
  }
  visit(job.output);
  visit(job.output_bias);
  return start;
}

// Cuts the batch into parts of about equal work, and returns their number. Each part pays for
// gradients of its own, so that grows only as the square root of the batch.
int cut_into_parts(const nn::Sentences& sentences, int64_t (&bounds)[kMostParts + 1]) {
  constexpr int64_t kSentencesForTwoParts = 14;
  constexpr int64_t kTokensPerSentence = 8;  // What a sentence's ends and its classes cost.
  int n_parts = 1;
  while (n_parts < kMostParts && sentences.count >= kSentencesForTwoParts * n_parts * n_parts) {
    n_parts *= 2;
  }
  const auto work_before = [&](int64_t i) { return sentences.offsets[i] + kTokensPerSentence * i; };
  int64_t i = bounds[0] = 0;
  for (int part = 1; part <= n_parts; ++part) {
    const int64_t wanted = work_before(sentences.count) * part / n_parts;
    while (i < sentences.count && work_before(i) + work_before(i + 1) <= 2 * wanted) ++i;
    bounds[part] = i;
  }
  return n_parts;
}

}  // namespace

// The parts do not depend on the threads. The first adds to the gradients, and the others to their
// own, which are then added in order.
template <>
void run_job(const DcnnGradient& job, int threads) {
  int64_t bounds[kMostParts + 1];
  const int n_parts = cut_into_parts(job.sentences, bounds);
  const int64_t n_weights = each_weights(job, [](const auto&, int64_t) {});
  const int64_t* const offsets = job.sentences.offsets;
  const Scratch gradients((n_parts - 1) * n_weights);
  in_parallel(n_parts, offsets[job.sentences.count] * n_weights, threads, [&](int64_t part) {
    DcnnGradient own = job;
    if (part > 0) {
      float* const zeros = gradients.floats + (part - 1) * n_weights;
      __builtin_memset(zeros, 0, n_weights * sizeof(float));
      each_weights(own, [&](auto& weights, int64_t start) { weights.gradient = zeros + start; });
    }
    const int64_t start = offsets[bounds[part]] * job.word_dim;
    Part{own, bounds[part], bounds[part + 1]}.run_from_layer(0, offsets, job.words + start,
                                                             job.to_words + start);
  });
  for (int part = 1; part < n_parts; ++part) {
    each_weights(job, [&](const auto& weights, int64_t start) {
      const float* const own = gradients.floats + (part - 1) * n_weights + start;
      float* const total = weights.gradient;
      Team::each(weights.size, [&](auto at) { at.add(total, at.load(own)); });
    });
  }
}

}  // namespace vsm::VSM_LEVEL
