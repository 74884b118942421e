#include "cpu/doc2vec_inference.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <vector>

#include "cpu/aligned_floats.h"

namespace vsm {
namespace {

class DocumentInference {
 public:
  DocumentInference(const Word2VecJob& job, const InferenceSchedule& schedule,
                    const Kernels& kernels)
      : job_(job),
        schedule_(schedule),
        kernels_(kernels),
        contexts_(job.tags_only ? 0 : size_t{InferenceScratch::kWordsAtOnce} * job.combined_stride),
        vector_(job.stride) {}

  void infer(const uint32_t* ids, const uint32_t* end, float* result) {
    known_.clear();
    std::copy_if(ids, end, std::back_inserter(known_),
                 [&](uint32_t word) { return word < job_.n_words; });
    uint64_t key = job_.token_key;
    for (const uint32_t word : known_) key = random_bits(key, word);

    const InferenceScratch scratch = make_scratch();
    std::fill_n(vector_.data(), job_.stride, 0.0f);
    train(key, /*subsamples=*/true, scratch);
    // Subsampling can drop every word of a short text in every epoch.
    if (std::all_of(vector_.data(), vector_.data() + job_.dim, std::logical_not())) {
      train(key, /*subsamples=*/false, scratch);
    }
    std::copy_n(vector_.data(), job_.dim, result);
  }

 private:
  void train(uint64_t key, bool subsamples, const InferenceScratch& scratch) {
    const double drop = (schedule_.first_rate - schedule_.last_rate) / schedule_.epochs;
    for (int epoch = 0; epoch < schedule_.epochs; ++epoch) {
      const InferenceEpoch work = {.words = known_.data(),
                                   .n_words = std::ssize(known_),
                                   .subsamples = subsamples,
                                   .key = random_bits(key, epoch),
                                   .rate = static_cast<float>(schedule_.first_rate - drop * epoch),
                                   .vector = vector_.data()};
      kernels_.infer_document(job_, work, scratch);
    }
  }

  InferenceScratch make_scratch() {
    int32_t most_decisions = 0;
    for (const uint32_t word : known_) {
      most_decisions = std::max(most_decisions, decision_count(job_, word));
    }
    kept_.resize(known_.size());
    radii_.resize(known_.size());
    decisions_.resize(size_t{InferenceScratch::kWordsAtOnce} * most_decisions);
    return {kept_.data(), radii_.data(), decisions_.data(), contexts_.data()};
  }

  const Word2VecJob& job_;
  const InferenceSchedule& schedule_;
  const Kernels& kernels_;
  std::vector<uint32_t> known_;
  std::vector<uint32_t> kept_;
  std::vector<int32_t> radii_;
  std::vector<DocumentDecision> decisions_;
  AlignedFloats contexts_;
  AlignedFloats vector_;
};

}  // namespace

void infer_document_vectors(const Word2VecJob& job, const InferenceSchedule& schedule,
                            const Kernels& kernels, float* vectors) {
  DocumentInference inference(job, schedule, kernels);
  for (int64_t document = 0; document + 1 < job.n_sentences; ++document) {
    inference.infer(job.ids + job.offsets[document], job.ids + job.offsets[document + 1],
                    vectors + document * job.dim);
  }
}

}  // namespace vsm
