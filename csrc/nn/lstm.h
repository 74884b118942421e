// An LSTM layer over several steps. Matrices have a row for each step and sequence, step by step.
//
// A row of gates is input, forget, output and candidate, each of `size`. Where a position is 0, a
// sequence starts anew: nothing of its past comes in or gets a gradient.
#pragma once

#include "nn/job.h"

namespace vsm::nn {

struct LstmJob {
  int64_t n_steps, n_sequences, size;
  const int32_t* positions;
  const float* weights;       // [size][4 * size], from a state to the next gates.
  const float* first_memory;  // From before the first step. If missing, it is zero.

  // Of the step before `row`. Null stands for zeros.
  VSM_BODY const float* row_before(int64_t row, const float* first, const float* all) const {
    if (positions[row] == 0) return nullptr;
    if (row >= n_sequences) return all + (row - n_sequences) * size;
    return first ? first + row * size : nullptr;
  }
};

// `gates` comes with the input's share, and is left with the gates' values.
struct LstmForward : LstmJob {
  const float* first_state;
  float *gates, *memories, *states;
  float* previous_states;  // What each row's gates were computed from.

  // `sum_of(gate)` is the input's share and the previous state's together.
  template <typename Team, typename At, typename Sum>
  VSM_BODY void cell(int64_t row, const Team& team, const At& at, const Sum& sum_of) const {
    using Value = typename Team::Value;
    const Value in = sigmoid(team, sum_of(0)), forget = sigmoid(team, sum_of(1));
    const Value out = sigmoid(team, sum_of(2)), candidate = tanh(team, sum_of(3));
    const float* const before = row_before(row, first_memory, memories);
    const Value memory = forget * (before ? at.load(before) : Value{}) + in * candidate;
    float* const own = gates + 4 * row * size;
    at.store(own, in);
    at.store(own + size, forget);
    at.store(own + 2 * size, out);
    at.store(own + 3 * size, candidate);
    at.store(memories + row * size, memory);
    at.store(states + row * size, out * tanh(team, memory));
  }
};

// `gates` comes with the gates' values, and is left with the gradient of their sums.
struct LstmBackward : LstmJob {
  const float *memories, *from_above;
  float* gates;
  float* carried;     // Room for the gradient of one step's memories.
  float* transposed;  // Room for the weights, which a GPU needs.

  VSM_BODY bool has_future(int64_t row) const {
    return row < (n_steps - 1) * n_sequences && positions[row + n_sequences] != 0;
  }

  // `from_future` is the next step's gradient times the transposed weights, if it `has_future`.
  template <typename Team, typename At>
  VSM_BODY void cell(int64_t row, int64_t sequence, const Team& team, const At& at,
                     typename Team::Value from_future) const {
    using Value = typename Team::Value;
    const bool goes_on = has_future(row);
    float* const own = gates + 4 * row * size;
    const Value in = at.load(own), forget = at.load(own + size);
    const Value out = at.load(own + 2 * size), candidate = at.load(own + 3 * size);
    const float* const before = row_before(row, first_memory, memories);
    const Value past = before ? at.load(before) : Value{};
    const Value shown = tanh(team, at.load(memories + row * size));
    const Value to_state = at.load(from_above + row * size) + (goes_on ? from_future : Value{});
    const Value to_memory = (goes_on ? at.load(carried + sequence * size) : Value{}) +
                            to_state * out * (1.0f - shown * shown);
    at.store(own, to_memory * candidate * in * (1.0f - in));
    at.store(own + size, to_memory * past * forget * (1.0f - forget));
    at.store(own + 2 * size, to_state * shown * out * (1.0f - out));
    at.store(own + 3 * size, to_memory * in * (1.0f - candidate * candidate));
    at.store(carried + sequence * size, to_memory * forget);
  }
};

}  // namespace vsm::nn
