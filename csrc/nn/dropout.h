// Dropout, alone and with the look-up of an embedding.
#pragma once

#include "common/random.h"
#include "nn/job.h"

namespace vsm::nn {

// A function of the key, so the backward pass draws it again and nothing is stored.
struct DropoutMask {
  uint64_t key;
  uint32_t threshold;  // The chance of a drop, times 2^32.
  float scale;
  int64_t period;  // If not 0, rows this far apart lose the same units.

  VSM_BODY uint32_t key_of(int64_t row) const {
    return static_cast<uint32_t>(random_bits(key, period ? row % period : row));
  }

  // `places` are the columns of `values`.
  template <typename Places, typename Value>
  VSM_BODY Value applied(uint32_t row_key, Places places, Value values) const {
    auto bits = places * 0x9E3779B9u + row_key;  // 32 bits, which every level multiplies.
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6Bu;
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35u;
    return bits < threshold ? Value{} : scale * values;
  }
};

struct DropoutJob : Job {
  int64_t size;
  DropoutMask mask;
};

// output[i] = the mask times input[ids[i]]. Without ids, it is input[i].
struct Dropout : DropoutJob {
  const int32_t* ids;
  const float* input;
  float* output;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    if (ids && i + kAhead < rows) team.prefetch(input + ids[i + kAhead] * size, size);
    const float* const row = input + (ids ? ids[i] : i) * size;
    const uint32_t key = mask.key_of(i);
    team.each(size, [&](auto at) {
      at.store(output + i * size, mask.applied(key, at.places(), at.load(row)));
    });
  }
};

// The gradient of that look-up: table[ids[i]] += the mask times gradient[i], and the row is marked.
// A negative id is skipped.
struct SpreadDropout : DropoutJob {
  static constexpr bool kScatters = true;

  const int32_t* ids;
  const float* gradient;
  float* table;
  bool* touched;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    if (i + 2 * kAhead < rows && team.owns(ids[i + 2 * kAhead])) {
      team.prefetch(table + ids[i + 2 * kAhead] * size, size);
    }
    const int64_t id = ids[i];
    if (id < 0 || !team.owns(id)) return;
    const uint32_t key = mask.key_of(i);
    team.each(size, [&](auto at) {
      at.add(table + id * size, mask.applied(key, at.places(), at.load(gradient + i * size)));
    });
    team.once([&] { set_flag(&touched[id]); });
  }
};

}  // namespace vsm::nn
