// One time step of a simple recurrent layer, between its matrix products. Row i is one sequence.
//
// Where a position is 0, the sequence starts anew: nothing of its past comes in or gets a gradient.
#pragma once

#include "nn/activation.h"

namespace vsm::nn {

// Only the first `n_active[position % n_phases]` units change, as in a clockwork layer.
struct CellJob : Job {
  int64_t size;
  const int32_t* positions;
  Activation activation;
  const int32_t* n_active;
  int64_t n_phases;

  VSM_BODY bool is_start(int64_t i) const { return positions[i] == 0; }
  VSM_BODY int32_t active(int64_t i) const { return n_active[positions[i] % n_phases]; }
};

// state = g(input + recurrent)
struct CellForward : CellJob {
  const float *input, *recurrent, *previous;
  float* state;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    using Value = typename Team::Value;
    const int64_t row = i * size, asleep = row + active(i);
    team.each(active(i), [&](auto at) {
      const Value sum = at.load(input + row) + (is_start(i) ? Value{} : at.load(recurrent + row));
      at.store(state + row, activated(team, activation, sum));
    });
    team.each(size - active(i), [&](auto at) {
      at.store(state + asleep, is_start(i) ? Value{} : at.load(previous + asleep));
    });
  }
};

// The state's gradient is from_above + carried. `carried` is left with the part that goes straight
// to the previous state.
struct CellBackward : CellJob {
  const float *state, *from_above;
  float *carried, *to_input, *to_recurrent;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    using Value = typename Team::Value;
    const int64_t row = i * size, asleep = row + active(i);
    team.each(active(i), [&](auto at) {
      const Value slope = slope_at(activation, at.load(state + row));
      const Value gradient = slope * (at.load(from_above + row) + at.load(carried + row));
      at.store(to_input + row, gradient);
      at.store(to_recurrent + row, is_start(i) ? Value{} : gradient);
      at.store(carried + row, Value{});
    });
    team.each(size - active(i), [&](auto at) {
      const Value gradient = at.load(from_above + asleep) + at.load(carried + asleep);
      at.store(to_input + asleep, Value{});
      at.store(to_recurrent + asleep, Value{});
      at.store(carried + asleep, is_start(i) ? Value{} : gradient);
    });
  }
};

}  // namespace vsm::nn
