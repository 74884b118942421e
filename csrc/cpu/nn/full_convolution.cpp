// Pooling leaves a gradient at only a few places of each channel, and dropout and ReLU at fewer. So
// these are listed, and each adds a multiple of a window to a filter, and of that filter to the
// window's gradient. A lane is one of the inputs' channels.
#include "cpu/nn/tasks.h"
#include "cpu/nn/transpose.h"
#include "nn/convolution.h"

namespace vsm::VSM_LEVEL {
namespace {

using Job = nn::FullConvolutionBackward;

// In a block of kLanes of the outputs' channels.
struct Nonzero {
  uint32_t place;  // row * kLanes + the channel in the block.
  float value;
};

// Each block has room for all its places, and then one whose `place` is their count.
class Nonzeros {
 public:
  explicit Nonzeros(const Job& job)
      : job_(job),
        room_(job.n_rows() * kLanes),
        memory_(2 * (room_ + 1) * groups_of(kLanes, job.n_outputs)) {}

  Nonzero* begin(int64_t block) const {
    return reinterpret_cast<Nonzero*>(memory_.floats) + block * (room_ + 1);
  }
  Nonzero* end(int64_t block) const { return begin(block) + begin(block)[room_].place; }

  void find(int64_t block) const {
    const int64_t n_rows = job_.n_rows(), stride = job_.n_outputs;
    const uint32_t count = least_of(kLanes, stride - block * kLanes);
    const float* values = job_.from_outputs + block * kLanes;
    Nonzero* next = begin(block);
    for (uint32_t row = 0; row < n_rows; ++row, values += stride) {
      for (uint32_t channel = 0; channel < count; ++channel) {
        *next = {row * kLanes + channel, values[channel]};
        next += values[channel] != 0;
      }
    }
    begin(block)[room_].place = next - begin(block);
  }

 private:
  const Job& job_;
  int64_t room_;
  Scratch memory_;
};

// Calls body(token, the row of its first output).
template <typename Body>
VSM_INLINE void each_token(const Job& job, const Body& body) {
  const int64_t* const offsets = job.sentences.offsets;
  for (int64_t i = 0; i < job.sentences.count; ++i) {
    for (int64_t token = offsets[i]; token < offsets[i + 1]; ++token) {
      body(token, token + i * (job.width - 1));
    }
  }
}

// For the inputs' channels in `at`.
__attribute__((flatten)) void spread(const Job job, const Nonzeros& nonzeros, Piece<false> at) {
  // Tokens lie in the rows of their first outputs, with zeros before and between the sentences.
  const int64_t n_padded = job.n_rows() + job.width - 1;
  const Scratch memory(2 * n_padded * kLanes);
  __builtin_memset(memory.floats, 0, 2 * n_padded * sizeof(Floats));
  Floats* const inputs = reinterpret_cast<Floats*>(memory.floats) + job.width - 1;
  Floats* const to_inputs = inputs + n_padded;
  each_token(job, [&](int64_t token, int64_t row) {
    inputs[row] = at.load(job.inputs + token * job.n_inputs);
  });
  const int64_t stride = job.width * job.n_outputs;
  Team::each(job.n_outputs, [&](auto block) {
    const Nonzero* const begin = nonzeros.begin(block.offset / kLanes);
    const Nonzero* const end = nonzeros.end(block.offset / kLanes);
    for (int64_t tap = 0; begin != end && tap < job.width; ++tap) {
      const int64_t start = at.offset * stride + tap * job.n_outputs;
      Floats filters[kLanes] = {}, to_filters[kLanes] = {};
      for (int i = 0; i < at.count; ++i) filters[i] = block.load(job.filters + start + i * stride);
      transpose(filters);
      for (const Nonzero* next = begin; next != end; ++next) {
        const auto [place, value] = *next;
        const int64_t row = place / kLanes - tap;
        to_inputs[row] += value * filters[place % kLanes];
        to_filters[place % kLanes] += value * inputs[row];
      }
      transpose(to_filters);
      for (int i = 0; i < at.count; ++i)
        block.add(job.to_filters + start + i * stride, to_filters[i]);
    }
  });
  each_token(job, [&](int64_t token, int64_t row) {
    at.store(job.to_inputs + token * job.n_inputs, to_inputs[row]);
  });
}

}  // namespace

template <>
void run_job(const Job& job, int threads) {
  const Nonzeros nonzeros(job);
  const int64_t n_places = job.n_rows() * job.n_outputs;
  in_parallel(groups_of(kLanes, job.n_outputs), 2 * n_places, threads,
              [&](int64_t block) { nonzeros.find(block); });
  const int64_t n_tasks = groups_of(kLanes, job.n_inputs);
  in_parallel(n_tasks, n_tasks * n_places, threads, [&](int64_t task) {
    const int64_t first = task * kLanes;
    spread(job, nonzeros, {first, static_cast<int>(least_of(kLanes, job.n_inputs - first))});
  });
}

}  // namespace vsm::VSM_LEVEL
