// One warp's gradient step of logistic regression against six output rows, which stay in registers
// with their changes while the inputs pass by, one or two at a time.
//
// Two inputs make twelve dot products, each to be summed over the lanes. Lanes hold the rows in
// different orders, so that the first two exchanges each halve the sums in play with no selection:
//
//   lane & 16   holds the outputs as 3 4 5 0 1 2, and ends with a score of output 3, 4 or 5
//   lane & 8    holds the second input first, and ends with a score of that input
//   lane & 6    0, 4 or 2 ends with the first, second or third of its outputs; 6 repeats 2
//   lane & 1    repeats its neighbour
#pragma once

#include "cuda/fast_math.cuh"
#include "cuda/lock_free.cuh"
#include "cuda/table_piece.cuh"
#include "cuda/word2vec.h"

namespace vsm::cuda {

static_assert(kStepOutputs == 6, "the lanes' roles are laid out for six outputs");

// How lanes hand values to each other, in shared memory. There is a copy in each order of outputs.
struct alignas(16) StepExchange {
  // The factor of an output in an input's change, and the damped one of the input in the output's.
  struct alignas(8) Gain {
    float for_input;
    float for_output;
  };
  struct alignas(16) Gains {
    Gain of_output[kStepOutputs];
  };
  struct alignas(16) Rows {
    uint32_t of_output[kStepOutputs];
  };

  Gains gains[2][2];  // By input, then by order.
  Rows rows[2];
};

// Which of a step's outputs, and which of two inputs, this lane scores.
VSM_DEVICE int own_output() { return (lane() & 16 ? 3 : 0) + (lane() & 2 ? 2 : lane() >> 2 & 1); }
VSM_DEVICE int own_input() { return lane() >> 3 & 1; }

// Whether this lane is the first of those that score the same pair of rows.
VSM_DEVICE bool is_first_scorer() {
  return (lane() & 7) == 0 || (lane() & 7) == 2 || (lane() & 7) == 4;
}

template <bool HasShift>
class RegisterStep {
 public:
  VSM_DEVICE RegisterStep(const Word2VecJob& job, const Word2VecWork& work, StepExchange& exchange)
      : job_(job),
        work_(work),
        table_(job.output, job.dim, job.stride),
        exchange_(exchange),
        order_(lane() >> 4),
        has_piece_(lane() < row_pieces(job.dim)),
        order_written_(lane() & 1),
        place_written_((own_output() + 3 * order_written_) % kStepOutputs),
        is_writer_((lane() & 6) != 6) {}

  // Each lane brings the decision of its own_output(). Even an unused one must name a real row.
  VSM_DEVICE void begin(Decision decision, float rate) {
    decision_ = decision;
    if (is_writer_ && own_input() == 0) {
      exchange_.rows[order_written_].of_output[place_written_] = decision.row;
    }
    __syncwarp();
    const StepExchange::Rows rows = exchange_.rows[order_];
    VSM_UNROLL for (int n = 0; n < kStepOutputs; ++n) {
      outputs_[n] = load_lock_free_from_l2(table_.in_row(rows.of_output[n]));
      changes_[n] = {};
    }
    damping_ = work_.damping.output[decision.row];
    signed_rate_ = decision.positive ? rate : -rate;
    if constexpr (HasShift) {
      shift_ = load_lock_free_from_l2(job_.shift + decision.row);
      shift_change_ = 0;
    }
  }

  // Trains two inputs in place. `own` is the lane's own_input(), left alone unless it `counts`.
  VSM_DEVICE void train_pair(float4& own, float4& other, bool counts) {
    float own_sums[3];
    float other_sums[3];
    half_sums(own, own_sums);
    half_sums(other, other_sums);
    VSM_UNROLL for (int n = 0; n < 3; ++n) {
      own_sums[n] += __shfl_xor_sync(kAllLanes, other_sums[n], 8);
    }
    share_gain(own_score(own_sums), counts);
    own = apply_gains(own_input(), own, own);
    other = apply_gains(1 - own_input(), other, other);
    __syncwarp();
  }

  // Trains on one input, and returns `change` plus what the input should gain.
  VSM_DEVICE float4 train_one(float4 input, float4 change) {
    float sums[3];
    half_sums(input, sums);
    const float half = own_score(sums);
    share_gain(half + __shfl_xor_sync(kAllLanes, half, 8), own_input() == 0);
    change = apply_gains(0, input, change);
    __syncwarp();
    return change;
  }

  // Adds the outputs' changes to the table.
  VSM_DEVICE void end() const {
    const StepExchange::Rows rows = exchange_.rows[order_];
    const unsigned votes = __ballot_sync(kAllLanes, decision_.used);
    if (has_piece_ && votes == kAllLanes) {  // The usual case takes one branch, and not six.
      VSM_UNROLL for (int n = 0; n < kStepOutputs; ++n) {
        add_atomically(table_.in_row(rows.of_output[n]), changes_[n]);
      }
    } else if (has_piece_) {
      constexpr int kFirstScorers[kStepOutputs] = {0, 4, 2, 16, 20, 18};
      const unsigned used = order_ == 0 ? votes : votes >> 16 | votes << 16;
      VSM_UNROLL for (int n = 0; n < kStepOutputs; ++n) {
        if (used >> kFirstScorers[n] & 1) {
          add_atomically(table_.in_row(rows.of_output[n]), changes_[n]);
        }
      }
    }
    if constexpr (HasShift) {
      const float change = shift_change_ + __shfl_xor_sync(kAllLanes, shift_change_, 8);
      if (decision_.used && is_first_scorer() && own_input() == 0) {
        atomicAdd(job_.shift + decision_.row, change);
      }
    }
    __syncwarp();  // The next step overwrites the rows, and may read this shift from another lane.
  }

  // This lane's part of the loss since the last call.
  VSM_DEVICE float take_loss() {
    const float loss = is_first_scorer() ? loss_in_bits_ * kLn2 : 0;
    loss_in_bits_ = 0;
    return loss;
  }

 private:
  static constexpr float kLn2 = 0.693147181f;
  static constexpr float kLog2E = 1.44269504f;

  // The input's products with this lane's first three outputs, summed with the lane 16 away.
  VSM_DEVICE void half_sums(float4 input, float (&sums)[3]) const {
    VSM_UNROLL for (int n = 0; n < 3; ++n) {
      const float sent = dot(input, outputs_[n + 3]);
      sums[n] = add_dot(__shfl_xor_sync(kAllLanes, sent, 16), input, outputs_[n]);
    }
  }

  // The sum that belongs to own_output(), over this lane's group of eight.
  static VSM_DEVICE float own_score(const float (&sums)[3]) {
    const float first_or_second = sum_either(sums[0], sums[1], 4);
    const float third = sums[2] + __shfl_xor_sync(kAllLanes, sums[2], 4);
    const float sum = sum_either(first_or_second, third, 2);
    return sum + __shfl_xor_sync(kAllLanes, sum, 1);
  }

  // With margin m = ±score, the loss is log(1 + e^-m), and the gain ±rate / (1 + e^m). Both are
  // written in e^-|m|, which cannot overflow, and in base 2, which the hardware has.
  VSM_DEVICE void share_gain(float score, bool counts) {
    if constexpr (HasShift) score += shift_;
    const float margin = score * copysignf(kLog2E, signed_rate_);
    const float small = fast_exp2(-fabsf(margin));
    const float error = (margin < 0 ? 1.0f : small) * fast_reciprocal(1.0f + small);
    const float loss = fast_log2(1.0f + small) + fmaxf(-margin, 0);
    const bool is_used = counts && decision_.used;
    const float gain = is_used ? signed_rate_ * error : 0;
    if (is_used) loss_in_bits_ += loss;
    if constexpr (HasShift) shift_change_ += damping_ * gain;
    StepExchange::Gains& gains = exchange_.gains[own_input()][order_written_];
    if (is_writer_) gains.of_output[place_written_] = {gain, damping_ * gain};
    __syncwarp();
  }

  // Gathers the outputs' changes, and returns `sum` plus the input's.
  VSM_DEVICE float4 apply_gains(int which, float4 input, float4 sum) {
    const StepExchange::Gains gains = exchange_.gains[which][order_];
    VSM_UNROLL for (int n = 0; n < kStepOutputs; ++n) {
      sum = add_scaled(sum, gains.of_output[n].for_input, outputs_[n]);
      changes_[n] = add_scaled(changes_[n], gains.of_output[n].for_output, input);
    }
    return sum;
  }

  const Word2VecJob& job_;
  const Word2VecWork& work_;
  const TablePiece table_;
  StepExchange& exchange_;
  const int order_;  // In which this lane holds the outputs.
  const bool has_piece_;

  // Two neighbours score each pair of rows. Each writes the copy for one order.
  const int order_written_;
  const int place_written_;
  const bool is_writer_;

  float4 outputs_[kStepOutputs];
  float4 changes_[kStepOutputs];

  // Of own_output().
  Decision decision_;
  float damping_;
  float signed_rate_;
  float shift_;
  float shift_change_;
  float loss_in_bits_ = 0;
};

}  // namespace vsm::cuda
