// A lane is a channel. While k is small, every lane tries every input that could fill a slot, which
// is quicker than visiting the lanes one by one.
#include "nn/pooling.h"

#include "cpu/nn/tasks.h"

namespace vsm::VSM_LEVEL {
namespace {

constexpr int32_t kSmallK = 48;
constexpr int kSlotsPerPass = 4;

// One sentence, whose matrices start at these places.
struct Sentence {
  int32_t n, k;
  int64_t channels, inputs, outputs;

  Sentence(const nn::PoolingJob& job, int64_t i)
      : n(job.n_inputs(i)),
        k(job.n_outputs(i)),
        channels(job.channels),
        inputs(job.input_offsets[i] * channels),
        outputs(job.output_offsets[i] * channels) {}

  // The chosen keep their order, so slots before `slot_end` take no input from here on.
  int32_t input_end(int32_t slot_end) const { return least_of(n, most_of(n - k, 0) + slot_end); }
};

// Places travel as the bits of floats, and no arithmetic is done on them as such.
template <typename At>
VSM_INLINE Ints load_places(At at, const int32_t* row) {
  return (Ints)at.load(reinterpret_cast<const float*>(row));
}

template <typename At>
VSM_INLINE void store_places(At at, int32_t* row, Ints places) {
  at.store(reinterpret_cast<float*>(row), (Floats)places);
}

// Calls body.operator()<Count>(first) for runs of slots that make up k.
template <int Count = kSlotsPerPass, typename Body>
VSM_INLINE void in_passes(int32_t k, const Body& body, int32_t first = 0) {
  for (; first + Count <= k; first += Count) body.template operator()<Count>(first);
  if constexpr (Count > 1) in_passes<Count - 1>(k, body, first);
}

// Each pass sifts the highest keys into registers, and leaves the others in `rest`.
VSM_INLINE Ints kth_by_insertion(int32_t n, int32_t k, const Ints* keys, Ints* rest) {
  Ints least = {};
  in_passes(k, [&]<int Count>(int32_t) {
    Ints highest[Count];
    VSM_UNROLL for (int j = 0; j < Count; ++j) highest[j] = Ints{} + nn::kLowestKey;
    for (int32_t t = 0; t < n; ++t) {
      Ints key = keys[t];
      VSM_UNROLL for (int j = 0; j < Count; ++j) {
        const Ints held = highest[j];
        highest[j] = held > key ? held : key;
        key = held < key ? held : key;
      }
      rest[t] = key;
    }
    keys = rest;
    least = highest[Count - 1];
  });
  return least;
}

// Gives each input its slot, or -1.
VSM_INLINE void assign_slots(int32_t n, int32_t k, const Ints* keys, Ints* slots) {
  const auto count_reaching = [&](Ints candidate) {
    Ints count = {};
    for (int32_t t = 0; t < n; ++t) count = keys[t] >= candidate ? count + 1 : count;
    return count;
  };
  const Ints least = k <= kSmallK ? kth_by_insertion(n, k, keys, slots)
                                  : nn::kth_by_bisection<Ints>(k, count_reaching);
  Ints ties = Ints{} + k, next = {};
  for (int32_t t = 0; t < n; ++t) ties = keys[t] > least ? ties - 1 : ties;
  for (int32_t t = 0; t < n; ++t) {
    const Ints key = keys[t];
    ties = key == least ? ties - 1 : ties;
    // Once the ties have run out, `least` is no longer enough.
    const auto is_kept = (key > least) | ((key == least) & (ties >= 0));
    slots[t] = is_kept ? next : Ints{} - 1;
    next = is_kept ? next + 1 : next;
  }
}

__attribute__((flatten)) void pool(const nn::PoolForward job, const Sentence sentence) {
  const int32_t n = sentence.n, k = sentence.k;
  const int64_t channels = sentence.channels;
  const Scratch scratch(2 * int64_t{n} * kLanes);
  Ints* const keys = reinterpret_cast<Ints*>(scratch.floats);
  Ints* const slots = keys + n;
  const float* const in = job.inputs + sentence.inputs;
  float* const out = job.outputs + sentence.outputs;
  int32_t* const chosen = job.chosen + sentence.outputs;
  Team::each(channels, [&](auto at) {
    for (int32_t t = 0; t < n; ++t) keys[t] = nn::key_of(Team{}, at.load(in + t * channels));
    assign_slots(n, k, keys, slots);
    const Floats bias = at.load(job.bias);
    const auto put = [&](int32_t slot, Floats value) {
      at.store(out + slot * channels, nn::activated(Team{}, job.activation, value + bias));
    };
    if (k > kSmallK) {
      at.each_lane([&](int64_t channel, auto lane_of) {
        for (int32_t t = 0; t < most_of(n, k); ++t) {
          const int32_t slot = t < n ? lane_of(slots[t]) : t;
          if (slot < 0) continue;
          chosen[slot * channels + channel] = t < n ? t : -1;
          out[slot * channels + channel] = t < n ? in[t * channels + channel] : 0;
        }
      });
      for (int32_t slot = 0; slot < k; ++slot) put(slot, at.load(out + slot * channels));
      return;
    }
    in_passes(k, [&]<int Count>(int32_t first) {
      Floats values[Count] = {};
      Ints places[Count];
      VSM_UNROLL for (int j = 0; j < Count; ++j) places[j] = Ints{} - 1;
      for (int32_t t = first, end = sentence.input_end(first + Count); t < end; ++t) {
        const Floats value = at.load(in + t * channels);
        VSM_UNROLL for (int j = 0; j < Count; ++j) {
          values[j] = slots[t] == first + j ? value : values[j];
          places[j] = slots[t] == first + j ? Ints{} + t : places[j];
        }
      }
      VSM_UNROLL for (int j = 0; j < Count; ++j) {
        put(first + j, values[j]);
        store_places(at, chosen + (first + j) * channels, places[j]);
      }
    });
  });
}

// Adds the sentence's part of the bias's gradient to `sums`.
__attribute__((flatten)) void unpool(const nn::PoolBackward job, const Sentence sentence,
                                     float* sums) {
  const int32_t n = sentence.n, k = sentence.k;
  const int64_t channels = sentence.channels;
  float* const in = job.to_inputs + sentence.inputs;
  const int32_t* const chosen = job.chosen + sentence.outputs;
  const Scratch scratch(int64_t{n} * kLanes);
  Floats* const gathered = reinterpret_cast<Floats*>(scratch.floats);
  Team::each(channels, [&](auto at) {
    Floats sum = {};
    const auto gradient_at = [&](int32_t slot) {
      const int64_t row = sentence.outputs + slot * channels;
      const Floats slope = nn::slope_at(job.activation, at.load(job.outputs + row));
      const Floats gradient = slope * at.load(job.gradient + row);
      sum += gradient;
      return gradient;
    };
    for (int32_t t = 0; t < n; ++t) gathered[t] = Floats{};
    for (int32_t slot = 0; k > kSmallK && slot < k; ++slot) {
      const Floats gradient = gradient_at(slot);
      for (int lane = 0; lane < at.count; ++lane) {
        const int32_t t = chosen[slot * channels + at.offset + lane];
        if (t >= 0) gathered[t][lane] = gradient[lane];
      }
    }
    in_passes(k > kSmallK ? 0 : k, [&]<int Count>(int32_t first) {
      Floats values[Count];
      Ints places[Count];
      VSM_UNROLL for (int j = 0; j < Count; ++j) {
        values[j] = gradient_at(first + j);
        places[j] = load_places(at, chosen + (first + j) * channels);
      }
      for (int32_t t = first, end = sentence.input_end(first + Count); t < end; ++t) {
        Floats value = gathered[t];
        VSM_UNROLL for (int j = 0; j < Count; ++j) value = places[j] == t ? values[j] : value;
        gathered[t] = value;
      }
    });
    for (int32_t t = 0; t < n; ++t) at.store(in + t * channels, gathered[t]);
    at.add(sums, sum);
  });
}

int64_t floats_in(const nn::PoolingJob& job) {
  return job.input_offsets[job.n_sentences] * job.channels;
}

}  // namespace

template <>
void run_job(const nn::PoolForward& job, int threads) {
  constexpr int64_t kPasses = 6;
  in_parallel(job.n_sentences, kPasses * floats_in(job), threads,
              [&](int64_t i) { pool(job, {job, i}); });
}

// The parts do not depend on the threads, and so neither does the bias's gradient.
template <>
void run_job(const nn::PoolBackward& job, int threads) {
  constexpr int64_t kPasses = 4, kMostParts = 16;
  const int64_t n_parts = least_of(kMostParts, job.n_sentences);
  const int64_t stride = groups_of(kFloatsPerLine, job.channels) * kFloatsPerLine;
  const Scratch sums(n_parts * stride);
  in_parallel(n_parts, kPasses * floats_in(job), threads, [&](int64_t part) {
    float* const own = sums.floats + part * stride;
    __builtin_memset(own, 0, stride * sizeof(float));
    const int64_t end = job.n_sentences * (part + 1) / n_parts;
    for (int64_t i = job.n_sentences * part / n_parts; i < end; ++i) unpool(job, {job, i}, own);
  });
  for (int64_t part = 0; job.to_bias && part < n_parts; ++part) {
    const float* const own = sums.floats + part * stride;
    Team::each(job.channels, [&](auto at) { at.add(job.to_bias, at.load(own)); });
  }
}

}  // namespace vsm::VSM_LEVEL
