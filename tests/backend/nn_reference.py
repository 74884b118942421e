"""The kernels of csrc/nn/ in plain NumPy. Like them, these write to their last arguments."""

import contextlib

import numpy as np

from tests.backend.word2vec_reference import random_bits

ACTIVATIONS = [
    (np.tanh, lambda out: 1 - out**2),
    (lambda x: 1 / (1 + np.exp(-x)), lambda out: out * (1 - out)),
    (lambda x: np.maximum(x, 0), lambda out: out > 0),
]
sigmoid = ACTIVATIONS[1][0]


def each_bag(bags):
    """The number of each, its items, and where they start among the signs."""
    for i in range(bags.n):
        if bags.offsets is None:
            yield i, np.arange(bags.width) if bags.items is None else bags.items[i], 0
        else:
            start, end = bags.offsets[bags.chosen[i] :][:2]
            yield i, bags.items[start:end], start


def score_rows(bags, table, bias, inputs, scores):
    for i, items, _ in each_bag(bags):
        scores[i, : len(items)] = table[items] @ inputs[i] + bias[items]


def sum_rows(bags, table, weights, sums):
    for i, items, _ in each_bag(bags):
        sums[i] = (np.ones(len(items)) if weights is None else weights[i, : len(items)]) @ table[
            items
        ]


def spread_rows(bags, table, sources, weights, bias, touched):
    for i, items, _ in each_bag(bags):
        own = np.ones(len(items)) if weights is None else weights[i, : len(items)]
        np.add.at(table, items, np.outer(own, sources[i]))
        if bias is not None:
            np.add.at(bias, items, own)
        touched[items] = True


def _pairs(rows):
    return np.tanh(rows + np.vstack([np.zeros_like(rows[:1]), rows[:-1]]))


def sum_pairs(bags, table, sums):
    for i, items, _ in each_bag(bags):
        sums[i] = _pairs(table[items]).sum(axis=0)


def spread_pairs(bags, table, from_sums, to_table, touched):
    for i, items, _ in each_bag(bags):
        gradients = from_sums[i] * (1 - _pairs(table[items]) ** 2)
        np.add.at(to_table, items, gradients)
        np.add.at(to_table, items[:-1], gradients[1:])
        touched[items] = True


def margin_loss(n_noise, margin, left, right, to_left, to_right, losses):
    n, n_noise = len(left), min(n_noise, len(left) - 1)
    for i in range(n):
        for noise in (i + np.arange(1, n_noise + 1) * n // (n_noise + 1)) % n:
            own, other = left[i] - right[i], left[i] - right[noise]
            if (violation := margin + own @ own - other @ other) > 0:
                losses[i] += violation
                to_left[i] += 2 * (own - other)
                to_right[i] -= 2 * own
                to_right[noise] += 2 * other


def softmax_loss(bags, bias, targets, scores, losses):
    for i, items, _ in each_bag(bags):
        row = scores[i, : len(items)] + (0 if bias is None else bias)
        row -= np.logaddexp.reduce(row)
        losses[i] = -row[targets[i]]
        scores[i, : len(items)] = np.exp(row) - (np.arange(len(items)) == targets[i])


def logistic_loss(bags, signs, scores, losses):
    for i, items, start in each_bag(bags):
        own = signs[start : start + len(items)]
        margins = own * scores[i, : len(items)]
        losses[i] = np.logaddexp(0, -margins).sum()
        scores[i, : len(items)] = -own * sigmoid(-margins)


def draw_noise(table, candidates, key, targets):
    for place in range(candidates.size):
        bits = random_bits(key, place)
        slot = (bits >> 32) * len(table) >> 32
        candidates.flat[place] = slot if bits % 2**32 < table[slot, 0] else table[slot, 1]
    candidates[:, 0] = targets


def score_direct(bags, starts, weights, scores):
    for i, items, _ in each_bag(bags):
        scores[i, : len(items)] += weights.ravel()[starts[i, :, None] + items].sum(axis=0)


def spread_direct(bags, starts, gradient, score_gradients, touched):
    for i, items, _ in each_bag(bags):
        for start in starts[i]:
            np.add.at(gradient.reshape(-1), start + items, score_gradients[i, : len(items)])
            touched[(start + items) // 16] = True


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


def each_tap(filters, sentences):
    """Each tap's filters as [input map][output map][row], and where it takes each token."""
    for tap in range(len(filters)):
        yield filters[tap], np.arange(len(sentences)) + sentences * (len(filters) - 1) + tap


def maps_of(array, dim):
    return array.reshape(*array.shape[:-1], array.shape[-1] // dim, dim)


def convolve(dim, filters, sentences, offsets, inputs, zeros, outputs):
    outputs[...] = 0
    of_tokens = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    for tap, places in each_tap(maps_of(filters, dim), of_tokens):
        maps_of(outputs, dim)[places] += np.einsum("tir,ior->tor", maps_of(inputs, dim), tap)


def convolve_to_inputs(dim, filters, sentences, from_outputs, to_inputs):
    maps_of(to_inputs, dim)[...] = sum(
        np.einsum("tor,ior->tir", maps_of(from_outputs, dim)[places], tap)
        for tap, places in each_tap(maps_of(filters, dim), sentences)
    )


def convolve_to_filters(dim, to_filters, sentences, from_outputs, inputs):
    for tap, places in each_tap(maps_of(to_filters, dim), sentences):
        tap += np.einsum("tor,tir->ior", maps_of(from_outputs, dim)[places], maps_of(inputs, dim))


def each_sentence(*offsets):
    return zip(*(map(slice, one[:-1], one[1:]) for one in offsets), strict=True)


def pool_forward(channels, starts, kept_starts, activation, inputs, bias, chosen, outputs):
    for given, kept in each_sentence(starts, kept_starts):
        best = np.sort(np.argsort(-inputs[given], 0, "stable")[: len(chosen[kept])], 0)
        chosen[kept], outputs[kept] = -1, 0
        chosen[kept][: len(best)] = best
        outputs[kept][: len(best)] = np.take_along_axis(inputs[given], best, 0)
    outputs[...] = ACTIVATIONS[activation][0](outputs + bias)


def pool_backward(channels, starts, kept_starts, activation, outputs, chosen, gradient, to_inputs):
    gradient *= ACTIVATIONS[activation][1](outputs)
    to_inputs[...] = 0
    for given, kept in each_sentence(starts, kept_starts):
        n = len(to_inputs[given])
        np.put_along_axis(to_inputs[given], chosen[kept][:n], gradient[kept][:n], 0)


def dropout(values, rate, key, thinned):
    row_keys = np.array([random_bits(key, i) % 2**32 for i in range(len(values))], np.uint32)
    bits = np.arange(values.shape[1], dtype=np.uint32) * np.uint32(0x9E3779B9) + row_keys[:, None]
    bits = (bits ^ bits >> 16) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
    thinned[...] = values * (bits >= int(rate * 2**32)) / (1 - rate)


def each_row(width, n, chosen):
    return (
        slice(row * width, (row + 1) * width) for row in (range(n) if chosen is None else chosen)
    )


def sum_squares(gradient, width, n, chosen, sums):
    sums[...] = [gradient[row] @ gradient[row] for row in each_row(width, n, chosen)]


def update(gradient, width, n, chosen, values, means, squares, scale, rate, epsilon, *decays):
    for row in each_row(width, n, chosen):
        step = scale * gradient[row]
        gradient[row] = 0
        if means is not None:
            squares[row] += (1 - decays[1]) * (step**2 - squares[row])
            means[row] += (1 - decays[0]) * (step - means[row])
            step = means[row]
        elif squares is not None:
            squares[row] += step**2
        values[row] -= rate * (
            step if squares is None else step / (np.sqrt(squares[row]) + epsilon)
        )


class Float64:
    """NumPy, except that what is put on the device becomes float64."""

    def __getattr__(self, name):
        return getattr(np, name)

    def asarray(self, values, dtype=None):
        array = np.array(values, dtype)
        return array.astype(np.float64) if array.dtype == np.float32 else array


class ReferenceDevice:
    """Runs whole networks on these functions, precisely enough for finite differences."""

    name, xp = "reference", Float64()
    active, to_host = contextlib.nullcontext, staticmethod(np.asarray)

    def upload(self, host):
        return self.xp.asarray(host)

    def run(self, kernel, *arguments):
        globals()[kernel](*arguments)
