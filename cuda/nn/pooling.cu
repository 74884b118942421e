// A block takes 32 channels of one sentence. A lane is a channel, and the warps share the tokens.
#include "cuda/nn/jobs.h"
#include "cuda/nn/pieces.cuh"
#include "cuda/team.cuh"
#include "nn/pooling.h"

namespace vsm::cuda {
namespace {

constexpr int kWarps = 4, kThreads = kWarps * kWarp;
constexpr int kTileRows = 96;  // The rest of a longer sentence is read from global memory.

struct Shared {
  alignas(float4) float tile[kTileRows][kWarp];
  int32_t by_warp[2][kWarps][kWarp];
};

struct Block {
  int32_t n, k;
  int64_t channels, first_channel;
  int64_t inputs, outputs;  // Where the block's part of each matrix starts.

  VSM_DEVICE explicit Block(const nn::PoolingJob& job) : channels(job.channels) {
    const unsigned n_across = (channels + kWarp - 1) / kWarp;
    const int64_t sentence = blockIdx.x / n_across;
    n = job.n_inputs(sentence);
    k = job.n_outputs(sentence);
    first_channel = int64_t{blockIdx.x % n_across} * kWarp;
    inputs = job.input_offsets[sentence] * channels + first_channel;
    outputs = job.output_offsets[sentence] * channels + first_channel;
  }

  VSM_DEVICE bool has(int column) const { return first_channel + column < channels; }

  // Calls body(t, column) for each piece of the first `n_rows` inputs.
  template <typename Piece, typename Body>
  VSM_DEVICE void each_piece(int32_t n_rows, const Body& body) const {
    constexpr int kAcross = kWarp / kFloatsIn<Piece>;
    const int column = threadIdx.x % kAcross * kFloatsIn<Piece>;
    if (!has(column)) return;
    for (int32_t t = threadIdx.x / kAcross; t < n_rows; t += kThreads / kAcross) body(t, column);
  }
};

// Lets a lane see a value from its channel's lane in each warp. The two buffers are used in turn,
// so one barrier is enough.
class Exchange {
 public:
  template <typename Visit>
  VSM_DEVICE void operator()(int32_t value, const Visit& visit) {
    auto& values = shared_at<Shared>(0).by_warp[turn_ ^= 1];
    values[warp_in_block()][lane()] = value;
    __syncthreads();
    VSM_UNROLL for (int warp = 0; warp < kWarps; ++warp) visit(warp, values[warp][lane()]);
  }

 private:
  int turn_ = 0;
};

// The highest keys so far, in falling order.
struct Highest {
  static constexpr int kCount = 5;
  int32_t keys[kCount];

  VSM_DEVICE Highest() { VSM_UNROLL for (int j = 0; j < kCount; ++j) keys[j] = nn::kLowestKey; }

  VSM_DEVICE void insert(int32_t key) {
    VSM_UNROLL for (int j = 0; j < kCount; ++j) {
      const int32_t lower = min(keys[j], key);
      keys[j] = max(keys[j], key);
      key = lower;
    }
  }
};

template <typename Piece>
__global__ void __launch_bounds__(kThreads, 4) pool(const __grid_constant__ nn::PoolForward job) {
  Shared& shared = shared_at<Shared>(0);
  const Block block(job);
  const float* const in = job.inputs + block.inputs;
  const int32_t n = block.n, k = block.k;
  block.each_piece<Piece>(min(n, kTileRows), [&](int32_t t, int column) {
    *reinterpret_cast<Piece*>(&shared.tile[t][column]) =
        piece_from<Piece>(in + t * block.channels + column);
  });
  __syncthreads();

  // Each warp has a run of the inputs. A lane with no channel has none, but keeps the barriers.
  const bool has_channel = block.has(lane());
  const int32_t per_warp = has_channel ? (n + kWarps - 1) / kWarps : 0;
  const int32_t first = warp_in_block() * per_warp, end = min(n, first + per_warp);
  const auto value_at = [&](int32_t t) {
    return t < kTileRows ? shared.tile[t][lane()] : in[t * block.channels + lane()];
  };
  const auto key_at = [&](int32_t t) { return nn::key_of(Team<1>(), value_at(t)); };
  Exchange exchange;

  int32_t least = nn::kLowestKey;
  if (n > k && k <= Highest::kCount) {
    Highest own, all;
    for (int32_t t = first; t < end; ++t) own.insert(key_at(t));
    // The j-th highest of all is among the j highest of some warp. Taking a minimum keeps the keys
    // in registers, where keys[k - 1] would not.
    VSM_UNROLL for (int j = 0; j < Highest::kCount; ++j) {
      if (j >= k) break;
      exchange(own.keys[j], [&](int, int32_t key) { all.insert(key); });
      least = j ? min(least, all.keys[j]) : all.keys[0];
    }
  } else if (n > k && n <= kTileRows) {
    // The k-th highest key is the highest that at least k reach.
    for (int32_t t = first; t < end; ++t) {
      const int32_t candidate = key_at(t);
      int32_t count = 0;
      for (int32_t other = 0; other < n; ++other) {
        count += nn::key_of(Team<1>(), shared.tile[other][lane()]) >= candidate;
      }
      if (count >= k) least = max(least, candidate);
    }
    exchange(least, [&](int, int32_t best) { least = max(least, best); });
  } else if (n > k) {
    least = nn::kth_by_bisection<int32_t>(k, [&](int32_t candidate) {
      int32_t own = 0, total = 0;
      for (int32_t t = first; t < end; ++t) own += key_at(t) >= candidate;
      exchange(own, [&](int, int32_t count) { total += count; });
      return total;
    });
  }

  // The warps before this one have filled some slots, and used up some of the ties.
  int32_t n_above = 0, n_equal = 0;
  for (int32_t t = first; t < end; ++t) {
    const int32_t key = key_at(t);
    n_above += key > least;
    n_equal += key == least;
  }
  int32_t slot = 0, ties = k;
  exchange(n_above, [&](int warp, int32_t count) {
    ties -= count;
    if (warp < warp_in_block()) slot += count;
  });
  exchange(n_equal, [&](int warp, int32_t count) {
    const int32_t used = warp < warp_in_block() ? min(count, ties) : 0;
    ties -= used;
    slot += used;
  });
  if (!has_channel) return;

  const float bias = job.bias[block.first_channel + lane()];
  const auto put = [&](int32_t to_slot, int32_t t, float value) {
    const int64_t place = block.outputs + to_slot * block.channels + lane();
    job.chosen[place] = t;
    job.outputs[place] = nn::activated(Team<1>(), job.activation, value + bias);
  };
  for (int32_t t = first; t < end; ++t) {
    const int32_t key = key_at(t);
    if (key > least || (key == least && ties-- > 0)) put(slot++, t, value_at(t));
  }
  for (int32_t spare = n + warp_in_block(); spare < k; spare += kWarps) put(spare, -1, 0);
}

template <typename Piece>
__global__ void __launch_bounds__(kThreads, 4)
    unpool(const __grid_constant__ nn::PoolBackward job) {
  const Block block(job);
  float* const in = job.to_inputs + block.inputs;
  block.each_piece<Piece>(block.n, [&](int32_t t, int column) {
    *reinterpret_cast<Piece*>(in + t * block.channels + column) = Piece{};
  });
  __syncthreads();
  const bool has_channel = block.has(lane());
  float sum = 0;
  for (int32_t slot = warp_in_block(); has_channel && slot < block.k; slot += kWarps) {
    const int64_t place = block.outputs + slot * block.channels + lane();
    const float gradient = nn::slope_at(job.activation, job.outputs[place]) * job.gradient[place];
    if (const int32_t t = job.chosen[place]; t >= 0) in[t * block.channels + lane()] = gradient;
    sum += gradient;
  }
  if (!job.to_bias) return;
  float total = 0;
  Exchange()(__float_as_int(sum), [&](int, int32_t bits) { total += __int_as_float(bits); });
  if (has_channel && warp_in_block() == 0) {
    atomicAdd(job.to_bias + block.first_channel + lane(), total);
  }
}

Grid grid_for(const nn::PoolingJob& job) {
  return {job.n_sentences * groups_of(kWarp, job.channels), kThreads, sizeof(Shared)};
}

}  // namespace

template <>
void run_job(const nn::PoolForward& job, const Queue& queue) {
  const bool is_wide = has_wide_pieces(job.channels, job.inputs);
  launch(is_wide ? pool<float4> : pool<float>, grid_for(job), queue, job);
}

template <>
void run_job(const nn::PoolBackward& job, const Queue& queue) {
  const bool is_wide = has_wide_pieces(job.channels, job.to_inputs);
  launch(is_wide ? unpool<float4> : unpool<float>, grid_for(job), queue, job);
}

}  // namespace vsm::cuda
