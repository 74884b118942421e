// k-max pooling that keeps the order, fused with the bias and the non-linearity after it.
//
// Row i is one sentence: its inputs are rows input_offsets[i] to input_offsets[i + 1] of a matrix,
// and its k outputs likewise. Each channel chooses for itself. Of equal values the earlier is
// kept, and a sentence with fewer than k inputs is filled up with zeros.
#pragma once

#include "nn/activation.h"

namespace vsm::nn {

struct PoolingJob : Job {
  int64_t channels;
  const int64_t *input_offsets, *output_offsets;
  Activation activation;

  VSM_BODY int32_t n_inputs(int64_t i) const { return input_offsets[i + 1] - input_offsets[i]; }
  VSM_BODY int32_t n_outputs(int64_t i) const { return output_offsets[i + 1] - output_offsets[i]; }
};

struct PoolForward : PoolingJob {
  const float *inputs, *bias;
  int32_t* chosen;  // For each output, its input's place in the sentence, or -1.
  float* outputs;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    using Integers = typename Team::Integers;
    const int32_t n = n_inputs(i), k = n_outputs(i);
    const float* const in = inputs + input_offsets[i] * channels;
    float* const out = outputs + output_offsets[i] * channels;
    int32_t* const places = chosen + output_offsets[i] * channels;
    team.each(channels, [&](auto at) {
      // Integers in the floats' order. Even NaN has its place, so exactly k are always chosen.
      const auto key = [&](int32_t t) {
        const Integers bits = team.bits_of(at.load(in + t * channels) + 0.0f);  // -0 becomes 0.
        return bits ^ ((bits >> 31) & 0x7FFFFFFF);
      };
      const auto keep = [&](int64_t channel, int32_t slot, int32_t t) {
        places[slot * channels + channel] = t;
        out[slot * channels + channel] = t < 0 ? 0.0f : in[t * channels + channel];
      };
      if (n > k) {
        choose<Integers>(at, n, k, key, keep);
      } else {
        at.each_lane([&](int64_t channel, auto) {
          for (int32_t slot = 0; slot < k; ++slot) keep(channel, slot, slot < n ? slot : -1);
        });
      }
    });
    for (int32_t slot = 0; slot < k; ++slot) {
      float* const row = out + slot * channels;
      team.each(channels, [&](auto at) {
        at.store(row, activated(team, activation, at.load(row) + at.load(bias)));
      });
    }
  }

 private:
  static constexpr int32_t kLowest = -0x7FFFFFFF - 1;

  // Marks the chosen of 32 inputs at a time as bits, so only they are visited lane by lane.
  template <typename Integers, typename At, typename Key, typename Keep>
  static VSM_BODY void choose(const At& at, int32_t n, int32_t k, const Key& key,
                              const Keep& keep) {
    const Integers least =
        n <= 48 ? kth_by_ranks<Integers>(n, k, key) : kth_by_bisection<Integers>(n, k, key);
    Integers ties = Integers{} + k, n_kept = {};
    for (int32_t t = 0; t < n; ++t) ties = key(t) > least ? ties - 1 : ties;
    for (int32_t first = 0; first < n; first += 32) {
      const Integers kept_before = n_kept;
      Integers marks = {};
      for (int32_t t = first; t < n && t < first + 32; ++t) {
        const Integers value = key(t);
        const auto is_kept = ties > 0 ? value >= least : value > least;
        ties = value == least ? ties - 1 : ties;
        marks = is_kept ? marks | (1 << (t - first)) : marks;
        n_kept = is_kept ? n_kept + 1 : n_kept;
      }
      at.each_lane([&](int64_t channel, auto lane_of) {
        int32_t slot = lane_of(kept_before);
        for (uint32_t bits = lane_of(marks); bits; bits &= bits - 1) {
          keep(channel, slot++, first + lowest_bit(bits));
        }
      });
    }
  }

  // The k-th highest key is the highest that at least k reach.
  template <typename Integers, typename Key>
  static VSM_BODY Integers kth_by_ranks(int32_t n, int32_t k, const Key& key) {
    constexpr int kTile = 6;
    Integers best = Integers{} + kLowest;
    for (int32_t first = 0; first < n; first += kTile) {
      Integers candidates[kTile], counts[kTile] = {};
      VSM_UNROLL for (int j = 0; j < kTile; ++j) {
        candidates[j] = key(first + j < n ? first + j : first);
      }
      for (int32_t t = 0; t < n; ++t) {
        const Integers value = key(t);
        VSM_UNROLL for (int j = 0; j < kTile; ++j) {
          counts[j] = value >= candidates[j] ? counts[j] + 1 : counts[j];
        }
      }
      VSM_UNROLL for (int j = 0; j < kTile; ++j) {
        best = counts[j] >= k && candidates[j] > best ? candidates[j] : best;
      }
    }
    return best;
  }

  // The same in linear time, a bit at a time from the top.
  template <typename Integers, typename Key>
  static VSM_BODY Integers kth_by_bisection(int32_t n, int32_t k, const Key& key) {
    Integers best = Integers{} + kLowest;
    for (int bit = 31; bit >= 0; --bit) {
      const Integers candidate = best ^ (1 << bit);
      Integers count = {};
      for (int32_t t = 0; t < n; ++t) count = key(t) >= candidate ? count + 1 : count;
      best = count >= k ? candidate : best;
    }
    return best;
  }
};

// `gradient` comes as the outputs', and is left as that of the sums before the non-linearity.
struct PoolBackward : PoolingJob {
  const float* outputs;
  const int32_t* chosen;
  float *gradient, *to_inputs;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    float* const in = to_inputs + input_offsets[i] * channels;
    team.each(n_inputs(i) * channels, [&](auto at) { at.store(in, typename Team::Value{}); });
    const int64_t start = output_offsets[i] * channels, size = n_outputs(i) * channels;
    team.each(size, [&](auto at) {
      const auto slope = slope_at(activation, at.load(outputs + start));
      at.store(gradient + start, slope * at.load(gradient + start));
    });
    team.sync();
    for (int64_t row = start; row < start + size; row += channels) {
      team.each_index(channels, [&](int64_t channel) {
        const int32_t t = chosen[row + channel];
        if (t >= 0) in[t * channels + channel] = gradient[row + channel];
      });
    }
  }
};

}  // namespace vsm::nn
