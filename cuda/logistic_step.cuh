// One warp's gradient step of logistic regression between a few inputs and a few output rows.
// A lane holds every 32nd float4 of a row, so the registers needed do not grow with the dimension.
#pragma once

#include "common/word2vec.h"
#include "cuda/lock_free.cuh"
#include "cuda/warp.cuh"

namespace vsm::cuda {

constexpr int kSlots = 8;  // Lanes that hold one input's scores: kStepOutputs, rounded up.

// One warp's, in shared memory.
struct alignas(16) StepMemory {
  float gains[kStepInputs][kSlots];
  float damping[kSlots];
  uint32_t vectors[kSlots];  // Of the output table, whose rows have one for each loss.
};

// Inputs has kTile, count(), pieces(), load(input, piece) and add(input, piece, change).
template <typename Inputs>
class LogisticStep {
 public:
  VSM_DEVICE LogisticStep(const Word2VecJob& job, const Inputs& inputs, StepMemory& memory)
      : job_(job), inputs_(inputs), memory_(memory) {}

  // Each lane brings decision lane % kSlots of the step. Returns this lane's part of the loss
  // before the step.
  VSM_DEVICE float run(Decision decision, bool is_of_path, const float* output_damping,
                       float rate) {
    const bool shifted = job_.loss == Loss::kNce && decision.used;
    const float shift = shifted ? load_lock_free(job_.shift + decision.row) : 0;
    const float damping = decision.used ? output_damping[decision.row] : 0;
    __syncwarp();
    const bool has_two_vectors = job_.loss == Loss::kTreeAndNegatives;
    if (lane() < kSlots) {
      memory_.vectors[lane()] = has_two_vectors ? 2 * decision.row + is_of_path : decision.row;
    }
    used_ = __ballot_sync(kAllLanes, decision.used);
    __syncwarp();

    float loss = 0;
    float gain_sum = 0;
    for (int first = 0; first < inputs_.count(); first += Inputs::kTile) {
      const float sign = decision.positive ? 1.0f : -1.0f;
      const float margin = sign * (scores(first) + shift);
      const int input = first + lane() / kSlots;
      if (input >= inputs_.count()) continue;
      const float small = __expf(-fabsf(margin));
      const float gain = sign * rate * __fdividef(margin < 0 ? 1.0f : small, 1.0f + small);
      memory_.gains[input][lane() % kSlots] = decision.used ? gain : 0;
      gain_sum += gain;
      if (decision.used) loss += __logf(1.0f + small) + fmaxf(-margin, 0);
    }
    if (lane() < kSlots) memory_.damping[lane()] = damping;
    __syncwarp();

    apply_gains();
    if (job_.loss == Loss::kNce) {
      gain_sum = sum_lanes(gain_sum, kSlots);
      if (shifted && lane() < kSlots) atomicAdd(job_.shift + decision.row, damping * gain_sum);
      __syncwarp();
    }
    return loss;
  }

 private:
  VSM_DEVICE float4* output(int n) const {
    return reinterpret_cast<float4*>(job_.output +
                                     int64_t{memory_.vectors[n]} * job_.combined_stride);
  }

  // Loads go through the L1 cache, which other processors' writes do not reach. No line stays
  // stale there, because this warp goes on to add to every piece that it reads.
  VSM_DEVICE void load_outputs(int piece, float4 (&outputs)[kStepOutputs]) const {
    VSM_UNROLL for (int n = 0; n < kStepOutputs; ++n) {
      outputs[n] = used_ >> n & 1 ? load_lock_free(output(n) + piece) : float4{};
    }
  }

  // Lane kSlots * m + n gets the dot product of input first + m with output n.
  VSM_DEVICE float scores(int first) const {
    float sums[Inputs::kTile * kSlots] = {};
    for (int piece = lane(); piece < inputs_.pieces(); piece += kWarp) {
      float4 outputs[kStepOutputs];
      float4 inputs[Inputs::kTile];
      load_outputs(piece, outputs);
      VSM_UNROLL for (int m = 0; m < Inputs::kTile; ++m) {
        inputs[m] = first + m < inputs_.count() ? inputs_.load(first + m, piece) : float4{};
      }
      VSM_UNROLL for (int m = 0; m < Inputs::kTile; ++m) {
        VSM_UNROLL for (int n = 0; n < kStepOutputs; ++n) {
          sums[m * kSlots + n] = add_dot(sums[m * kSlots + n], inputs[m], outputs[n]);
        }
      }
    }
    return sum_each(sums);
  }

  VSM_DEVICE void apply_gains() const {
    for (int piece = lane(); piece < inputs_.pieces(); piece += kWarp) {
      float4 outputs[kStepOutputs];
      float4 output_changes[kStepOutputs] = {};
      load_outputs(piece, outputs);
      for (int m = 0; m < inputs_.count(); ++m) {
        const float4 input = inputs_.load(m, piece);
        float4 change = {};
        VSM_UNROLL for (int n = 0; n < kStepOutputs; ++n) {
          const float gain = memory_.gains[m][n];
          change = add_scaled(change, gain, outputs[n]);
          output_changes[n] = add_scaled(output_changes[n], gain, input);
        }
        inputs_.add(m, piece, change);
      }
      VSM_UNROLL for (int n = 0; n < kStepOutputs; ++n) {
        if (used_ >> n & 1) {
          add_atomically(output(n) + piece, scaled(memory_.damping[n], output_changes[n]));
        }
      }
    }
  }

  const Word2VecJob& job_;
  const Inputs& inputs_;
  StepMemory& memory_;
  unsigned used_;  // Bit n is set if output n takes part.
};

}  // namespace vsm::cuda
