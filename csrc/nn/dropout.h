#pragma once

#include "common/random.h"
#include "nn/job.h"

namespace vsm::nn {

// The mask is a function of the key, so the backward pass draws it again and nothing is stored.
struct Dropout : Job {
  int64_t size;
  uint64_t key;
  uint32_t threshold;  // The chance of a drop, times 2^32.
  float scale;
  const float* input;
  float* output;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const uint32_t row_key = static_cast<uint32_t>(random_bits(key, i));
    team.each(size, [&](auto at) {
      auto bits = at.places() * 0x9E3779B9u + row_key;  // 32 bits, which every level multiplies.
      bits = (bits ^ (bits >> 16)) * 0x85EBCA6Bu;
      bits = (bits ^ (bits >> 13)) * 0xC2B2AE35u;
      const auto kept = scale * at.load(input + i * size);
      at.store(output + i * size, bits < threshold ? typename Team::Value{} : kept);
    });
  }
};

}  // namespace vsm::nn
