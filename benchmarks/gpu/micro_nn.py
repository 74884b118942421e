"""The kernels of csrc/nn/ at the sizes of a small language model."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from vsmcore._cpu import alias_table
from vsmcore.backend import Device
from vsmcore.backend.nn_kernels import Bags, DropoutMask, OutputArrays
from vsmcore.nn.optimizers import ParameterStep

Case = tuple[str, tuple[Any, ...], int, int]  # A kernel, its arguments, floats moved, operations.


def cases(device: Device, n: int, dim: int, n_words: int) -> Iterator[Case]:
    """An exponential or a root counts as ten operations."""
    xp = device.xp
    random = np.random.default_rng(0)
    width = 26
    units = n * dim

    def floats(*shape: int) -> Any:
        return device.upload(random.random(shape, np.float32))

    def ids(bound: int, *shape: int) -> Any:
        return xp.asarray(random.integers(bound, size=shape, dtype=np.int32))

    bags = Bags.of_matrix(ids(n_words, n, width))
    table = floats(n_words, dim)
    bias = floats(n_words)
    scores = floats(n, width)
    losses = floats(n)
    marks = xp.zeros(n_words, bool)
    gathered = units * width
    targets = ids(n_words, n)
    size = n_words * dim
    yield "score_rows", (bags, table, bias, floats(n, dim), scores), gathered, 2 * gathered
    yield "sum_rows", (bags, table, scores, floats(n, dim)), gathered, 2 * gathered
    yield (
        "spread_rows",
        (bags, table, floats(n, dim), scores, bias, marks),
        2 * gathered,
        2 * gathered,
    )
    summed = bags, table, xp.ones(n, bool), floats(n, dim)
    yield "sum_marked_rows", summed, gathered, gathered
    yield "sum_words", (bags, table, None, True, floats(n, dim)), gathered, gathered
    weighed = floats(n, dim), xp.ones(n, bool), xp.zeros(n, np.float32)
    yield "weigh_marked_rows", weighed, 2 * units, units
    yield "weigh_marked_gradient", (*weighed, floats(n, dim), losses), 3 * units, 3 * units
    yield "unit_rows", (floats(n, dim), floats(n, dim), losses), 2 * units, 3 * units
    to_inputs = floats(n, dim), floats(n), floats(n, dim), floats(n, dim)
    yield "unit_rows_gradient", to_inputs, 3 * units, 5 * units
    yield "exponentiate_cosines", (1e-3, losses, floats(n, n)), 2 * n * n, 15 * n * n
    sums = xp.full(n, 2, np.float32)
    powers = xp.ones((n, n), np.float32)
    yield "matching_loss", (1.0, sums, powers, sums, losses), 2 * n * n, 3 * n * n
    yield "sum_pairs", (bags, table, floats(n, dim)), gathered, 15 * gathered
    yield (
        "spread_pairs",
        (bags, table, floats(n, dim), floats(n_words, dim), marks),
        3 * gathered,
        20 * gathered,
    )
    yield (
        "margin_loss",
        (10, 1e3, *(floats(n, dim) for _ in range(4)), losses),
        60 * units,
        80 * units,
    )
    yield "logistic_loss", (bags, floats(width), scores, losses), 2 * n * width, 30 * n * width
    every_word = Bags(n, n_words), bias, targets, floats(n, n_words), losses
    yield "softmax_loss", every_word, 2 * n * n_words, 15 * n * n_words
    noise = xp.asarray(alias_table(np.ones(n_words))), ids(1, n, width), 1, targets
    yield "draw_noise", noise, 3 * n * width, 12 * n * width
    yield "draw_stratified_noise", noise[:3], 3 * n * width, 50 * n * width
    direct = bags, ids(15 * n_words, n, 2), floats(n_words, 16), scores
    yield "score_direct", direct, 4 * n * width, 2 * n * width
    yield "spread_direct", (*direct, marks), 5 * n * width, 2 * n * width
    yield from _output_cases(xp, floats, n, dim, n_words)

    state = [floats(n, dim) for _ in range(5)]
    cell = dim, targets, 0, xp.full(1, dim, np.int32)
    yield "cell_forward", (*cell, *state[:4]), 3 * units, 15 * units
    yield "cell_backward", (*cell, *state), 6 * units, 4 * units
    n_steps = math.gcd(n, 16)
    lstm = targets.reshape(n_steps, -1), floats(dim, 4 * dim) * (1 / dim), None
    gates = floats(n, 4 * dim)
    room = floats(n // n_steps, dim), floats(4 * dim, dim)
    products = 8 * units * dim
    yield "lstm_forward", (*lstm, None, gates, *state[:3]), 11 * units, products + 75 * units
    yield "lstm_backward", (*lstm, *state[:2], gates, *room), 10 * units, products + 40 * units
    history = ids(n_words, n, 5)
    text = targets, ids(1, n), ids(1, n), ids(n, n)
    yield "read_tokens", (history, *text, 0, ids(1, n), ids(1, n)), 11 * n, 5 * n
    yield "hash_history", (history, None, 1 << 24, ids(1, n, 5)), 10 * n, 50 * n
    yield "dropout", (DropoutMask(0.2, 1), state[0], None, state[1]), 2 * units, 10 * units

    spread = DropoutMask(0.2, 1), state[0], targets, table, marks
    yield "spread_dropout", spread, 3 * units, 10 * units
    yield "add_column_sums", (state[0], floats(dim)), units, units

    yield from _sentence_cases(xp, floats, n)

    arrays = floats(size), floats(size), None, floats(size), floats(size)
    adam = (ParameterStep(dim, *arrays, 1.0, 0.01, 1e-8, True, 1.0, 0.0),)
    yield "sum_squares", (adam, xp.zeros(1, np.float64)), size, 2 * size
    yield "update", (adam, None, 0.0, 0.9, 0.999), 8 * size, 20 * size


def _output_cases(xp: Any, floats: Any, n: int, dim: int, n_words: int) -> Iterator[Case]:
    """Classes, and draws of noise, of as many words as there are classes. Paths have 12 nodes."""
    random = np.random.default_rng(0)
    size = math.isqrt(n_words)

    def integers(values: Any) -> Any:
        return xp.asarray(np.asarray(values, np.int32))

    def case(kernel: str, n_units: int, width: int, n_read: int, *arguments: Any) -> Case:
        arrays = OutputArrays(
            table=floats(n_units, dim),
            scores=floats(n, width),
            has_direct=False,
            bias=floats(n_units),
            hidden=floats(n, dim),
            losses=floats(n),
            bias_gradient=floats(n_units),
            table_gradient=floats(n_units, dim),
            touched=xp.zeros(n_units, bool),
            to_hidden=floats(n, dim),
        )
        return kernel, (arrays, *arguments), (2 * n + 3 * n_read) * dim, 6 * n * width * dim

    words = np.arange(n_words)
    targets = random.integers(size * size, size=n)
    classes = integers(targets // size)
    yield case("softmax_output", size, size, size, classes)
    offsets = xp.asarray(np.arange(size + 1) * size)
    members = Bags(n, size, integers(words), offsets, classes)
    places = integers(words % size)
    yield case("class_output", n_words, size, n_words, members, size, integers(targets), places)
    noise = members._replace(items=integers(random.integers(n_words, size=n_words)))
    yield case("noise_output", n_words, size, n_words, noise, size)
    paths = Bags.of_matrix(integers(random.integers(n_words, size=(n, 12))))
    yield case("logistic_output", n_words, 12, 12 * n, paths, floats(12))


def _sentence_cases(xp: Any, floats: Any, n: int) -> Iterator[Case]:
    """The second layer of the paper's network, on `n` sentences of 16 tokens."""
    width = 5
    input_maps = 12
    output_maps = 14
    dim = 12
    length = 16
    k = 4
    wide = length + width - 1
    channels = output_maps * dim
    offsets = {size: xp.asarray(np.arange(n + 1) * size) for size in (length, wide, k)}
    filters = floats(width, input_maps, channels)
    inputs = floats(n * length, input_maps * dim)
    outputs = floats(n * wide, channels)
    cost = inputs.size + outputs.size, 2 * n * length * filters.size
    for kernel in ("convolve", "convolve_to_inputs", "convolve_to_filters"):
        yield kernel, (dim, filters.copy(), offsets[length], inputs.copy(), outputs.copy()), *cost
    terms = floats(n * length, width, channels)
    for kernel in ("sum_taps", "spread_taps"):
        yield (
            kernel,
            (offsets[length], terms, outputs.copy()),
            terms.size + outputs.size,
            terms.size,
        )
    pooling = channels, offsets[wide], offsets[k], 0
    kept = floats(n * k, channels)
    chosen = xp.zeros((n * k, channels), np.int32)
    moved = outputs.size + 2 * kept.size
    yield "pool_forward", (*pooling, outputs, floats(channels), chosen, kept), moved, k * moved
    gradients = floats(n * k, channels), outputs, floats(channels)
    yield "pool_backward", (*pooling, kept, chosen, *gradients), moved, moved
    ids = xp.asarray(np.arange(n * length, dtype=np.int32))
    sources = offsets[length], offsets[length][:-1], ids, floats(*inputs.shape), None, None, 0
    yield "look_up_words", (*sources, ids.copy(), inputs), 2 * inputs.size, inputs.size
    targets = Bags.of_matrix(xp.zeros((n, 1), np.int32))
    results = floats(n, k), floats(n), floats(k)
    yield "class_loss", (targets, floats(k), floats(k), *results), 2 * n * k, 20 * n * k
