import numpy as np

from tests.backend.nn.common import ACTIVATIONS, BaseCases, sigmoid


def active_units(size, positions, n_active):
    return np.arange(size) < n_active[positions % len(n_active), None]


def cell_forward(size, positions, activation, n_active, given, recurrent, previous, state):
    kept, is_awake = positions[:, None] > 0, active_units(size, positions, n_active)
    changed = ACTIVATIONS[activation][0](given + kept * recurrent)
    state[...] = np.where(is_awake, changed, kept * previous)


def cell_backward(
    size, positions, activation, n_active, state, above, carried, to_input, to_recurrent
):
    kept, is_awake, total = (
        positions[:, None] > 0,
        active_units(size, positions, n_active),
        above + carried,
    )
    to_input[...] = is_awake * total * ACTIVATIONS[activation][1](state)
    to_recurrent[...] = kept * to_input
    carried[...] = kept * ~is_awake * total


def lstm_forward(positions, weights, memory, state, gates, memories, states, previous_states):
    memory, state = (0 if first is None else first for first in (memory, state))
    for kept, rows in each_step(positions):
        previous_states[rows] = kept * state
        sums = np.hsplit(gates[rows] + previous_states[rows] @ weights, 4)
        enter, forget, show, candidate = *map(sigmoid, sums[:3]), np.tanh(sums[3])
        gates[rows] = np.hstack([enter, forget, show, candidate])
        memory = memories[rows] = forget * kept * memory + enter * candidate
        state = states[rows] = show * np.tanh(memory)


def lstm_backward(positions, weights, first_memory, memories, above, gates, carried, transposed):
    first = np.zeros_like(carried) if first_memory is None else first_memory
    earlier = np.vstack([first, memories])
    to_state = to_memory = 0
    for kept, rows in reversed(list(each_step(positions))):
        enter, forget, show, candidate = np.hsplit(gates[rows].copy(), 4)
        shown = np.tanh(memories[rows])
        to_state = to_state + above[rows]
        to_memory = to_memory + to_state * show * (1 - shown**2)
        to_enter = to_memory * candidate * enter * (1 - enter)
        to_forget = to_memory * kept * earlier[rows] * forget * (1 - forget)
        to_show = to_state * shown * show * (1 - show)
        to_candidate = to_memory * enter * (1 - candidate**2)
        gates[rows] = np.hstack([to_enter, to_forget, to_show, to_candidate])
        carried[...] = to_memory * forget
        to_state, to_memory = kept * gates[rows] @ weights.T, kept * carried


def each_step(positions):
    """Which sequences keep their past, and the step's rows."""
    n = positions.shape[1]
    for step, own in enumerate(positions):
        yield own[:, None] > 0, slice(step * n, (step + 1) * n)


class Cases(BaseCases):
    def cell_forward(self, n_arrays=4):
        for activation in range(3):
            n_active = np.minimum(self.integers(2 * self.size, 3), self.size)
            units = self.floats(n_arrays, self.n, self.size, scale=2)
            yield self.size, self.integers(5, self.n), activation, n_active, *units

    def cell_backward(self):
        return self.cell_forward(5)

    def lstms(self):
        """One long enough for the GPU's taller tiles stands in for the largest size."""
        size, n = (34, 228 * self.n) if self.size > 300 else (min(self.size, 140), self.n)
        weights = self.floats(size, 4 * size, scale=size**-0.5)
        for n_steps, first in [(1, None), (3, self.floats(n, size))][self.size > 300 :]:
            yield (self.integers(4, n_steps, n), weights, first), n_steps * n, size

    def lstm_forward(self):
        for job, n_rows, size in self.lstms():
            state = None if job[2] is None else self.floats(*job[2].shape)
            yield *job, state, self.floats(n_rows, 4 * size, scale=2), *self.floats(3, n_rows, size)

    def lstm_backward(self):
        for job, n_rows, size in self.lstms():
            gates = np.tanh(self.floats(n_rows, 4 * size, scale=2))
            room = self.floats(job[0].shape[1], size), job[1].T.copy()  # As a GPU leaves it.
            yield *job, *self.floats(2, n_rows, size), gates, *room
