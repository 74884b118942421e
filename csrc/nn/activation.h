#pragma once

#include "nn/job.h"

namespace vsm::nn {

enum class Activation : int32_t { kTanh, kSigmoid, kRelu, kNone };

template <typename Team, typename Value>
VSM_BODY Value activated(const Team& team, Activation activation, Value x) {
  if (activation == Activation::kTanh) return tanh(team, x);
  if (activation == Activation::kSigmoid) return sigmoid(team, x);
  if (activation == Activation::kNone) return x;
  return x < 0.0f ? Value{} : x;
}

// The derivative, from the activation's output.
template <typename Value>
VSM_BODY Value slope_at(Activation activation, Value out) {
  if (activation == Activation::kTanh) return 1.0f - out * out;
  if (activation == Activation::kSigmoid) return out * (1.0f - out);
  if (activation == Activation::kNone) return Value{} + 1.0f;
  return out > 0.0f ? Value{} + 1.0f : Value{};
}

}  // namespace vsm::nn
