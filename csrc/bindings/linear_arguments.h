// Arguments that a linear classifier's training and scoring share.
#pragma once

#include "bindings/host.h"
#include "linear/hashing.h"
#include "linear/kernels.h"

namespace vsm::linear {

inline Loss read_loss(const std::string& name) {
  if (name == "hs") return Loss::kHierarchical;
  if (name == "ns") return Loss::kNegativeSampling;
  if (name == "ova") return Loss::kOneVsAll;
  require(name == "softmax", "there is no such loss");
  return Loss::kSoftmax;
}

inline NgramRules read_ngram_rules(py::handle ngrams) {
  const auto number = [&](const char* name) { return ngrams.attr(name).cast<int32_t>(); };
  require(number("n_buckets") >= 0, "n_buckets must not be negative");
  return {number("word_ngrams"),
          {number("shortest"), number("longest"), static_cast<uint32_t>(number("n_buckets"))}};
}

}  // namespace vsm::linear
