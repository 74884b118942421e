// Every job, and a table that holds one function for each.
#pragma once

#include "nn/bags.h"
#include "nn/cells.h"
#include "nn/convolution.h"
#include "nn/direct.h"
#include "nn/dropout.h"
#include "nn/losses.h"
#include "nn/optimizer.h"
#include "nn/pooling.h"
#include "nn/translation.h"

namespace vsm::nn {

template <typename Job, typename Where>
struct Kernel {
  void (*run)(const Job&, const Where&);
};

template <typename Where, typename... Jobs>
struct Table : Kernel<Jobs, Where>... {
  // Runner has `template <typename Job> static void run(const Job&, const Where&)`.
  template <typename Runner>
  static constexpr Table of() {
    return {{Runner::template run<Jobs>}...};
  }

  template <typename Job>
  void run(const Job& job, const Where& where) const {
    Kernel<Job, Where>::run(job, where);
  }
};

template <typename Where>
using Kernels = Table<Where, ScoreRows, SumRows, SpreadRows, SoftmaxLoss, LogisticLoss, DrawNoise,
                      ScoreDirect, SpreadDirect, CellForward, CellBackward, LstmForward,
                      LstmBackward, Convolve, ConvolveToInputs, ConvolveToFilters, PoolForward,
                      PoolBackward, SumPairs, SpreadPairs, MarginLoss, Dropout, SumSquares, Update>;

}  // namespace vsm::nn
