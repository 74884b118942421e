// One time step of a recurrent layer, between its matrix products. Row i is one lane of text.
//
// A lane whose `fresh` is set starts a sentence: nothing of its past comes in or gets a gradient.
#pragma once

#include "nn/activation.h"

namespace vsm::nn {

struct CellJob : Job {
  int64_t size;
  const bool* fresh;
};

// Units from awake[i] on keep their state, as the slow blocks of a clockwork layer do.
struct PlainCellJob : CellJob {
  Activation activation;
  const int32_t* awake;
};

// state = g(input + recurrent)
struct CellForward : PlainCellJob {
  const float *input, *recurrent, *previous;
  float* state;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    using Value = typename Team::Value;
    const int64_t row = i * size, asleep = row + awake[i];
    team.each(awake[i], [&](auto at) {
      const Value sum = at.load(input + row) + (fresh[i] ? Value{} : at.load(recurrent + row));
      at.store(state + row, activated(team, activation, sum));
    });
    team.each(size - awake[i], [&](auto at) {
      at.store(state + asleep, fresh[i] ? Value{} : at.load(previous + asleep));
    });
  }
};

// The state's gradient is from_above + carried. `carried` is left with the part that goes straight
// to the previous state.
struct CellBackward : PlainCellJob {
  const float *state, *from_above;
  float *carried, *to_input, *to_recurrent;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    using Value = typename Team::Value;
    const int64_t row = i * size, asleep = row + awake[i];
    team.each(awake[i], [&](auto at) {
      const Value slope = slope_at(activation, at.load(state + row));
      const Value gradient = slope * (at.load(from_above + row) + at.load(carried + row));
      at.store(to_input + row, gradient);
      at.store(to_recurrent + row, fresh[i] ? Value{} : gradient);
      at.store(carried + row, Value{});
    });
    team.each(size - awake[i], [&](auto at) {
      const Value gradient = at.load(from_above + asleep) + at.load(carried + asleep);
      at.store(to_input + asleep, Value{});
      at.store(to_recurrent + asleep, Value{});
      at.store(carried + asleep, fresh[i] ? Value{} : gradient);
    });
  }
};

// A row of gates is input, forget, output and candidate, each of `size`. `gates` comes with the
// input's share and is left with the gates' values.
struct LstmForward : CellJob {
  const float *recurrent, *previous_memory;
  float *gates, *memory, *state;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    using Value = typename Team::Value;
    team.each(size, [&](auto at) {
      const auto open = [&](int gate) {
        const int64_t row = (4 * i + gate) * size;
        const Value sum = at.load(gates + row) + (fresh[i] ? Value{} : at.load(recurrent + row));
        const Value value = gate == 3 ? tanh(team, sum) : sigmoid(team, sum);
        at.store(gates + row, value);
        return value;
      };
      const Value in = open(0), forget = open(1), out = open(2), candidate = open(3);
      const Value past = fresh[i] ? Value{} : at.load(previous_memory + i * size);
      const Value now = forget * past + in * candidate;
      at.store(memory + i * size, now);
      at.store(state + i * size, out * tanh(team, now));
    });
  }
};

// The state's gradient is from_above + from_future. `gates` is left with the gradient of the
// input's share, and `carried` goes from this memory's gradient to the previous one's.
struct LstmBackward : CellJob {
  const float *previous_memory, *memory, *from_above, *from_future;
  float *gates, *carried, *to_recurrent;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    using Value = typename Team::Value;
    const int64_t row = i * size;
    team.each(size, [&](auto at) {
      const auto gate = [&](int n) { return at.load(gates + 4 * row + n * size); };
      const auto give = [&](int n, Value gradient) {
        at.store(gates + 4 * row + n * size, gradient);
        at.store(to_recurrent + 4 * row + n * size, fresh[i] ? Value{} : gradient);
      };
      const Value in = gate(0), forget = gate(1), out = gate(2), candidate = gate(3);
      const Value past = fresh[i] ? Value{} : at.load(previous_memory + row);
      const Value shown = tanh(team, at.load(memory + row));
      const Value to_state = at.load(from_above + row) + at.load(from_future + row);
      const Value to_memory = at.load(carried + row) + to_state * out * (1.0f - shown * shown);
      give(0, to_memory * candidate * in * (1.0f - in));
      give(1, to_memory * past * forget * (1.0f - forget));
      give(2, to_state * shown * out * (1.0f - out));
      give(3, to_memory * in * (1.0f - candidate * candidate));
      at.store(carried + row, fresh[i] ? Value{} : to_memory * forget);
    });
  }
};

}  // namespace vsm::nn
