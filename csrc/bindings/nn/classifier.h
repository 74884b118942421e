// The arguments of the jobs of nn/classifier.h.
#pragma once

#include "bindings/nn/convolution.h"
#include "nn/classifier.h"

namespace vsm::nn {

inline LookUpWords look_up_words(Arguments& in) {
  const Sentences sentences = sentences_from(in);
  const int64_t* const starts = in.array<const int64_t>("starts", {sentences.count});
  const int32_t* const corpus = in.array<const int32_t>("corpus", {-1});
  const auto table = in.view("table", {-1, -1});
  const int64_t dim = table.shape[1];
  const float* const others = in.optional("others", {-1, dim});
  const float* const drop_chances = in.optional("drop_chances", {table.rows()});
  const auto key = in.number<uint64_t>();
  const auto ids = in.view<int32_t>("learned_ids", {-1});
  return {{ids.rows(), 2 * dim},
          sentences,
          starts,
          corpus,
          dim,
          static_cast<int32_t>(table.rows() - 1),
          table.data,
          others,
          drop_chances,
          key,
          ids.data,
          in.array<float>("vectors", {ids.rows(), dim})};
}

inline ClassLoss class_loss(Arguments& in) {
  const auto [count, targets] = in.bags();
  const bool is_multilabel = targets.offsets != nullptr;
  require(is_multilabel || targets.width == 1, "a softmax needs one target a row");
  const auto weights = in.view("class_weights", {-1});
  const int64_t n_classes = weights.rows();
  return {{count, 4 * n_classes},
          targets,
          is_multilabel,
          n_classes,
          weights.data,
          in.array("bias", {n_classes}),
          in.array<float>("scores", {count, n_classes}),
          in.array<float>("losses", {count}),
          in.optional<float>("to_bias", {n_classes})};
}

template <typename Bind>
void bind_classifier_jobs(const Bind& bind) {
  bind("look_up_words", look_up_words);
  bind("class_loss", class_loss);
}

}  // namespace vsm::nn
