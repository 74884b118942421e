// Batches of sentences that lie end to end, with no padding.
#pragma once

#include "nn/job.h"

namespace vsm::nn {

struct Sentences {
  int64_t count;
  const int64_t* offsets;  // Where each one's tokens start, and where the last ends.

  // The sentence of a row, in a matrix where each has `extra` more rows than tokens.
  VSM_BODY int64_t of_row(int64_t row, int64_t extra = 0) const {
    int64_t first = 0;
    for (int64_t size = count; size > 1; size -= size / 2) {
      const int64_t middle = first + size / 2;
      first = offsets[middle] + middle * extra <= row ? middle : first;
    }
    return first;
  }
};

}  // namespace vsm::nn
