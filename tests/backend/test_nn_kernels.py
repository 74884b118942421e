"""The contract of the kernels of csrc/nn/: on every device, each does what its reference does."""

import numpy as np
import pytest
from scipy import stats

from tests.backend import nn_reference
from vsmcore.backend import choose_device, cpu, nn_kernels
from vsmcore.backend.nn_kernels import Bags, DropoutMask

SIZES = [1, 7, 16, 31, 33, 300, 1025]
KERNELS = list(nn_reference.MODULE_BY_KERNEL)


def cases_of(kernel, size, n=9):
    return getattr(nn_reference.MODULE_BY_KERNEL[kernel].Cases(size, n), kernel)()


def mapped(function, value):
    """The same nest of tuples, with `function` applied to its arrays."""
    if isinstance(value, list | tuple):
        return getattr(value, "_make", tuple)(mapped(function, item) for item in value)
    return function(value) if hasattr(value, "dtype") else value


def results_on(device, kernel, arguments):
    """All the arrays, so that a write to an input or to a spare column shows too."""
    results = []
    with device.active():
        given = mapped(lambda array: device.xp.asarray(array.copy()), arguments)
        device.run(kernel, *given)
        mapped(lambda array: results.append(device.to_host(array)), given)
    return results


@pytest.mark.parametrize(("size", "n"), [*((size, 9) for size in SIZES), (7, 0)])
@pytest.mark.parametrize("kernel", KERNELS)
def test_kernels_match_their_references(device, kernel, size, n):
    for arguments in cases_of(kernel, size, n):
        expected = results_on(nn_reference.ReferenceDevice(), kernel, arguments)
        for found, wanted in zip(results_on(device, kernel, arguments), expected, strict=True):
            tolerance = 2e-6 * np.abs(wanted.astype(float)).max(initial=1)
            np.testing.assert_allclose(found, wanted, 2e-5, tolerance, equal_nan=False)


@pytest.mark.parametrize(
    "kernel",
    ["score_rows", "spread_rows", "move_marked_rows", "softmax_loss", "update", "sum_squares"],
)
def test_threads_do_not_change_a_bit(monkeypatch, kernel):
    monkeypatch.setattr(cpu, "allowed_cores", lambda: 5)
    for arguments in cases_of(kernel, 1025, 1500):
        one, many = (results_on(choose_device("cpu", n), kernel, arguments) for n in (1, 5))
        assert all(map(np.array_equal, one, many))


@pytest.mark.parametrize(
    "kernel", ["convolve", "convolve_to_inputs", "convolve_to_filters", "pool_backward"]
)
def test_threads_do_not_change_a_bit_of_a_sentence_layer(monkeypatch, kernel):
    monkeypatch.setattr(cpu, "allowed_cores", lambda: 5)
    for arguments in cases_of(kernel, 200, 200 if "convolve" in kernel else 40):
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


@pytest.mark.parametrize(("length", "k"), [(6, 4), (60, 4), (60, 7), (120, 50)])
def test_pooling_chooses_real_places_among_nan(device, length, k):
    inputs = np.resize(np.float32([np.nan, 1, -np.nan, -np.inf, np.inf]), (length, 3))
    job = 3, np.array([0, length]), np.array([0, k]), 0, inputs, np.zeros(3, "f4")
    chosen = results_on(device, "pool_forward", [*job, np.full((k, 3), -9, "i4"), inputs[:k]])[-2]
    assert 0 <= chosen.min() < chosen.max() < length
    assert (np.diff(chosen, axis=0) > 0).all()


def test_dropout_is_even_and_independent():
    ones, device = np.ones((500, 500), np.float32), choose_device("cpu")
    first, second = (nn_kernels.dropout(device, ones, DropoutMask(0.3, key)) == 0 for key in (1, 2))
    pairs = [(first, second), (first[1:], first[:-1]), (first[:, 1:], first[:, :-1])]
    for a, b in pairs:
        expected = np.outer([0.7, 0.3], [0.7, 0.3]).ravel() * a.size
        assert stats.chisquare(np.bincount((2 * a + b).ravel()), expected).pvalue > 0.001


def test_rows_past_2_to_the_31_floats():
    try:
        table = np.zeros((2**21 + 2, 1024), np.float32)  # Untouched pages cost nothing.
    except MemoryError:
        pytest.skip("the system will not promise 8 GB")
    device, bags = choose_device("cpu"), Bags.of_matrix(np.int32([[2**21 + 1]]))
    nn_kernels.spread_rows(
        device, bags, np.ones((1, 1024), "f4"), table, np.zeros(len(table), bool)
    )
    assert table[-1].sum() == nn_kernels.sum_rows(device, bags, table).sum() == 1024


def test_arrays_of_the_wrong_shape_or_type_are_refused(device):
    bags, table, bias, inputs, scores = next(cases_of("score_rows", 7))
    with pytest.raises(ValueError, match="inputs has the wrong shape"):
        results_on(device, "score_rows", [bags, table, bias, inputs[:, :6], scores])
    with pytest.raises(ValueError, match="bias must have type <f4"):
        results_on(device, "score_rows", [bags, table, bias.astype(float), inputs, scores])
