import numpy as np

from tests.backend.nn.common import ACTIVATIONS, BaseCases, sigmoid


def cell_forward(size, fresh, activation, awake, given, recurrent, previous, state):
    kept, is_awake = ~fresh[:, None], np.arange(size) < awake[:, None]
    changed = ACTIVATIONS[activation][0](given + kept * recurrent)
    state[...] = np.where(is_awake, changed, kept * previous)


def cell_backward(size, fresh, activation, awake, state, above, carried, to_input, to_recurrent):
    kept, is_awake, total = ~fresh[:, None], np.arange(size) < awake[:, None], above + carried
    to_input[...] = is_awake * total * ACTIVATIONS[activation][1](state)
    to_recurrent[...] = kept * to_input
    carried[...] = kept * ~is_awake * total


def lstm_forward(size, fresh, recurrent, previous_memory, gates, memory, state):
    kept = ~fresh[:, None]
    sums = gates + kept * recurrent
    gates[...] = np.hstack([sigmoid(sums[:, : 3 * size]), np.tanh(sums[:, 3 * size :])])
    enter, forget, show, candidate = np.hsplit(gates, 4)
    memory[...] = forget * kept * previous_memory + enter * candidate
    state[...] = show * np.tanh(memory)


def lstm_backward(size, fresh, previous, memory, above, future, gates, carried, to_recurrent):
    kept, shown, to_state = ~fresh[:, None], np.tanh(memory), above + future
    enter, forget, show, candidate = np.hsplit(gates.copy(), 4)
    to_memory = carried + to_state * show * (1 - shown**2)
    to_gates = [to_memory * candidate, to_memory * kept * previous, to_state * shown]
    gates[:, : 3 * size] *= (1 - gates[:, : 3 * size]) * np.hstack(to_gates)
    gates[:, 3 * size :] = to_memory * enter * (1 - candidate**2)
    to_recurrent[...] = kept * gates
    carried[...] = kept * to_memory * forget


class Cases(BaseCases):
    def units(self, count, gates=1):
        return [self.floats(self.n, gates * self.size, scale=2) for _ in range(count)]

    def cell(self):
        return self.size, np.arange(self.n) % 3 == 1

    def cell_forward(self, n_arrays=4):
        for activation in range(3):
            awake = np.minimum(self.integers(2 * self.size, self.n), self.size)
            yield *self.cell(), activation, awake, *self.units(n_arrays)

    def cell_backward(self):
        return self.cell_forward(5)

    def lstm_forward(self):
        yield *self.cell(), *self.units(1, 4), *self.units(1), *self.units(1, 4), *self.units(2)

    def lstm_backward(self):
        gates = np.tanh(self.units(1, 4)[0])
        yield *self.cell(), *self.units(4), gates, *self.units(1), *self.units(1, 4)
