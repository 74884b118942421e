"""The contract of the kernels of csrc/nn/: on every device, each does what its reference does."""

import numpy as np
import pytest
from scipy import stats

from tests.backend import nn_reference
from vsmcore._cpu import alias_table
from vsmcore.backend import choose_device, nn_kernels
from vsmcore.backend.nn_kernels import Bags

SIZES = [1, 7, 16, 31, 33, 300, 1025]
N_ROWS = 150


class Cases:
    """The arguments of calls to each kernel, for `n` rows of `size`."""

    def __init__(self, size, n=9):
        self.size, self.n, self.random = size, n, np.random.default_rng(size)

    def floats(self, *shape, scale=1.0):
        return (scale * self.random.normal(size=shape)).astype(np.float32)

    def integers(self, bound, *shape):
        return self.random.integers(bound, size=shape, dtype=np.int32)

    def bags(self, width, shortest=0):
        lengths = np.array([width, shortest, 1, (width + 1) // 2])
        ragged = self.integers(N_ROWS, lengths.sum()), np.cumsum([0, *lengths])
        yield Bags(self.n, width, *ragged, np.arange(self.n, dtype=np.int32) % 4)
        yield Bags.of_matrix(self.integers(N_ROWS, self.n, width))

    def score_rows(self):
        for bags in self.bags(11):
            given = (
                self.floats(N_ROWS, self.size),
                self.floats(N_ROWS),
                self.floats(self.n, self.size),
            )
            yield bags, *given, self.floats(self.n, 11)

    def sum_rows(self):
        for bags in self.bags(19):
            for weights in (None, self.floats(self.n, 19)):
                yield bags, self.floats(N_ROWS, self.size), weights, self.floats(self.n, self.size)

    def spread_rows(self):
        for bags in self.bags(11):
            for extras in [(None, None), (self.floats(self.n, 11), self.floats(N_ROWS))]:
                table, sources = self.floats(N_ROWS, self.size), self.floats(self.n, self.size)
                yield bags, table, sources, *extras, np.zeros(N_ROWS, bool)

    def sum_pairs(self):
        for bags in self.bags(7):
            yield bags, self.floats(N_ROWS, self.size), self.floats(self.n, self.size)

    def spread_pairs(self):
        for arguments in self.sum_pairs():
            yield *arguments, self.floats(N_ROWS, self.size), np.zeros(N_ROWS, bool)

    def margin_loss(self):
        for n_noise in (3, 50):
            sides = (self.floats(self.n, self.size, scale=self.size**-0.5) for _ in range(4))
            yield n_noise, 0.1, *sides, self.floats(self.n)

    def softmax_loss(self):
        ragged, _ = self.bags(self.size, shortest=1)
        targets = self.random.integers(np.diff(ragged.offsets)[ragged.chosen]).astype(np.int32)
        for bags, bias in [(ragged, None), (Bags(self.n, self.size), self.floats(self.size))]:
            for scores in (
                self.floats(self.n, self.size),
                self.floats(self.n, self.size, scale=60) - 200,
            ):
                yield bags, bias, targets, scores, self.floats(self.n)

    def logistic_loss(self):
        for bags in self.bags(self.size):
            signs = np.sign(self.floats(self.size if bags.offsets is None else len(bags.items)))
            for scale in (1, 60):
                yield bags, signs, self.floats(self.n, self.size, scale=scale), self.floats(self.n)

    def draw_noise(self):
        table = alias_table(self.random.random(N_ROWS))
        yield table, self.integers(9, self.n, self.size), 2**63 + 5, self.integers(N_ROWS, self.n)

    def score_direct(self):
        for bags in [*self.bags(self.size), Bags(self.n, self.size)]:
            starts, weights = self.integers(500, self.n, 3), self.floats(100, 16)
            yield bags, starts, weights, self.floats(self.n, self.size)

    def spread_direct(self):
        for arguments in self.score_direct():
            yield *arguments, np.zeros(100, bool)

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

    def ragged(self, lengths):
        """The sentence of each row, and the offsets."""
        lengths = np.resize(lengths, self.n)
        return np.arange(self.n, dtype=np.int32).repeat(lengths), np.cumsum([0, *lengths])

    def convolutions(self):
        for width, maps_in, maps_out in [(1, 1, 1), (4, 2, 7), (3, 5, 3)]:
            tokens, wide = (self.ragged(np.array([3, 0, 1, 6]) + more) for more in (0, width - 1))
            filters = self.floats(width, maps_in, maps_out * self.size)
            inputs = self.floats(len(tokens[0]), maps_in * self.size)
            yield filters, tokens, wide, inputs, self.floats(len(wide[0]), maps_out * self.size)

    def convolve(self):
        for filters, tokens, wide, inputs, outputs in self.convolutions():
            zeros = np.zeros(inputs.shape[1], np.float32)
            yield self.size, filters, wide[0], tokens[1], inputs, zeros, outputs

    def convolve_to_inputs(self):
        for filters, tokens, _, inputs, outputs in self.convolutions():
            yield self.size, filters, tokens[0], outputs, inputs

    convolve_to_filters = convolve_to_inputs

    def pool_forward(self):
        starts = self.ragged([5, 0, 2, 4, 33, 48, 49, 70, 9])[1]
        kept = self.ragged([2, 3, 3, 4, 32, 1, 40, 5, 8])[1]
        smooth = self.floats(starts[-1], self.size)
        for activation, inputs in enumerate(
            [smooth, np.round(smooth), 0 * smooth]
        ):  # Ties, and -0.
            results = self.integers(9, kept[-1], self.size), self.floats(kept[-1], self.size)
            yield self.size, starts, kept, activation, inputs, self.floats(self.size), *results

    def pool_backward(self):
        for arguments in self.pool_forward():
            nn_reference.pool_forward(*arguments)
            *job, inputs, _, chosen, outputs = arguments
            yield *job, outputs, chosen, self.floats(*outputs.shape), inputs

    def dropout(self):
        yield self.floats(self.n, self.size), 0.3, 2**63 + 5, self.floats(self.n, self.size)

    def gradient_rows(self):
        yield self.floats(max(0, self.n * self.size - self.size // 2)), self.size, self.n, None
        chosen = self.random.permutation(2 * self.n)[: self.n]
        yield self.floats(2 * self.n * self.size), self.size, self.n, chosen

    def sum_squares(self):
        for rows in self.gradient_rows():
            yield *rows, self.floats(self.n)

    def update(self):
        for is_kept in [(False, False), (False, True), (True, True)]:
            for rows in self.gradient_rows():
                total = len(rows[0])
                averages = self.floats(total), self.floats(total) ** 2 + 0.01
                averages = [a if kept else None for a, kept in zip(averages, is_kept, strict=True)]
                yield *rows, self.floats(total), *averages, 0.5, 0.1, 1e-3, 0.9, 0.99


KERNELS = [name for name in vars(Cases) if hasattr(nn_reference, name) and name[0] != "_"]


def mapped(function, arguments):
    return [
        Bags(*mapped(function, value)) if isinstance(value, Bags)
        else function(value) if hasattr(value, "dtype") else value
        for value in arguments
    ]  # fmt: skip


def results_on(device, kernel, arguments):
    """All the arrays, so that a write to an input or to a spare column shows too."""
    with device.active():
        given = mapped(lambda array: device.xp.asarray(array.copy()), arguments)
        device.run(kernel, *given)
        return [device.to_host(array) for array in given if hasattr(array, "dtype")]


@pytest.mark.parametrize(("size", "n"), [*((size, 9) for size in SIZES), (7, 0)])
@pytest.mark.parametrize("kernel", KERNELS)
def test_kernels_match_their_references(device, kernel, size, n):
    for arguments in getattr(Cases(size, n), kernel)():
        expected = results_on(nn_reference.ReferenceDevice(), kernel, arguments)
        for found, wanted in zip(results_on(device, kernel, arguments), expected, strict=True):
            tolerance = 2e-6 * np.abs(wanted.astype(float)).max(initial=1)
            np.testing.assert_allclose(found, wanted, 2e-5, tolerance, equal_nan=False)


@pytest.mark.parametrize("kernel", ["score_rows", "spread_rows", "softmax_loss", "update"])
def test_threads_do_not_change_a_bit(kernel):
    for arguments in getattr(Cases(1025, 1500), kernel)():
        one, many = (results_on(choose_device("cpu", n), kernel, arguments) for n in (1, 5))
        assert all(map(np.array_equal, one, many))


@pytest.mark.parametrize("place", [0, 20])
def test_nan_reaches_the_losses(device, place):
    scores = np.zeros((1, 21), np.float32)
    scores[0, place] = np.nan
    bags, losses = Bags.of_matrix(np.zeros((1, 21), np.int32)), np.zeros(1, np.float32)
    assert np.isnan(
        results_on(device, "softmax_loss", [bags, None, np.int32([3]), scores, losses])[-1]
    )
    assert np.isnan(
        results_on(device, "logistic_loss", [bags, np.ones(21, "f4"), scores, losses])[-1]
    )


@pytest.mark.parametrize("length", [6, 60])
def test_pooling_chooses_real_places_among_nan(device, length):
    inputs = np.resize(np.float32([np.nan, 1, -np.nan, -np.inf, np.inf]), (length, 3))
    job = 3, np.array([0, length]), np.array([0, 4]), 0, inputs, np.zeros(3, "f4")
    chosen = results_on(device, "pool_forward", [*job, np.full((4, 3), 99, "i4"), inputs[:4]])[-2]
    assert 0 <= chosen.min() < chosen.max() < length
    assert (np.diff(chosen, axis=0) > 0).all()


def test_dropout_is_even_and_independent():
    ones, cpu = np.ones((500, 500), np.float32), choose_device("cpu")
    first, second = (nn_kernels.dropout(cpu, ones, 0.3, key) == 0 for key in (1, 2))
    pairs = [(first, second), (first[1:], first[:-1]), (first[:, 1:], first[:, :-1])]
    for a, b in pairs:
        expected = np.outer([0.7, 0.3], [0.7, 0.3]).ravel() * a.size
        assert stats.chisquare(np.bincount((2 * a + b).ravel()), expected).pvalue > 0.001


def test_rows_past_2_to_the_31_floats():
    try:
        table = np.zeros((2**21 + 2, 1024), np.float32)  # Untouched pages cost nothing.
    except MemoryError:
        pytest.skip("the system will not promise 8 GB")
    cpu, bags = choose_device("cpu"), Bags.of_matrix(np.int32([[2**21 + 1]]))
    nn_kernels.spread_rows(cpu, bags, np.ones((1, 1024), "f4"), table, np.zeros(len(table), bool))
    assert table[-1].sum() == nn_kernels.sum_rows(cpu, bags, table).sum() == 1024


def test_arrays_of_the_wrong_shape_or_type_are_refused(device):
    bags, table, bias, inputs, scores = next(Cases(7).score_rows())
    with pytest.raises(ValueError, match="inputs has the wrong shape"):
        results_on(device, "score_rows", [bags, table, bias, inputs[:, :6], scores])
    with pytest.raises(ValueError, match="bias must have type <f4"):
        results_on(device, "score_rows", [bags, table, bias.astype(float), inputs, scores])
