"""The fused output layers at the edges of their tiles, out of training, and without features."""

import numpy as np
import pytest

from tests.backend.nn.fused_outputs import Cases
from tests.backend.nn_reference import ReferenceDevice
from tests.backend.test_nn_kernels import results_on
from vsmcore.backend import choose_device, cpu
from vsmcore.backend.nn_kernels import OutputArrays

KERNELS = ["softmax_output", "logistic_output", "class_output", "noise_output"]
WIDE = {
    "softmax_output": {"n_units": 530},
    "logistic_output": {"width": 70},
    "class_output": {"sizes": (270, 1, 67, 5)},
    "noise_output": {"width": 270},
}


def outputs_on(device, kernel, arrays, *arguments):
    """By name. `scores` is among them only where it is a result."""
    names = [name for name, value in arrays._asdict().items() if isinstance(value, np.ndarray)]
    results = dict(zip(names, results_on(device, kernel, [arrays, *arguments]), strict=False))
    if not arrays.has_direct or arrays.bias_gradient is None:
        del results["scores"]
    return results


def check(device, kernel, *arguments):
    expected = outputs_on(ReferenceDevice(), kernel, *arguments)
    for name, found in outputs_on(device, kernel, *arguments).items():
        tolerance = 3e-6 * np.abs(expected[name].astype(float)).max(initial=1)
        np.testing.assert_allclose(found, expected[name], 2e-5, tolerance, False, name)


@pytest.mark.parametrize("kernel", KERNELS)
def test_many_units(device, kernel):
    for arguments in getattr(Cases(132, 10), kernel)(**WIDE[kernel]):
        check(device, kernel, *arguments)


@pytest.mark.parametrize("kernel", KERNELS)
def test_many_examples(device, kernel):
    for arguments in getattr(Cases(4, 270), kernel)():
        check(device, kernel, *arguments)


def test_more_examples_than_a_block_searches(gpu):
    arrays, bags, n_bags = next(Cases(1, 8192 + 9).noise_output(width=1, n_draws=1))
    check(gpu, "noise_output", OutputArrays(*arrays[:6]), bags, n_bags)


@pytest.mark.parametrize("dim", [0, 20])
@pytest.mark.parametrize("kernel", KERNELS)
def test_scoring_and_training_without_direct_features(device, kernel, dim):
    for arrays, *arguments in getattr(Cases(dim), kernel)():
        plain = arrays._replace(has_direct=False, scores=arrays.scores * np.nan, bias_touched=None)
        for given in (plain, OutputArrays(*plain[:6]), OutputArrays(*arrays[:6])):
            check(device, kernel, given, *arguments)


@pytest.mark.parametrize("kernel", KERNELS)
def test_huge_scores_stay_finite_and_nan_shows(device, kernel):
    arrays, *arguments = next(getattr(Cases(5, 3), kernel)(**WIDE[kernel]))
    check(device, kernel, arrays._replace(bias=100 * arrays.bias), *arguments)
    arrays.hidden[0, 4] = np.nan
    losses = outputs_on(device, kernel, arrays, *arguments)["losses"]
    assert np.isnan(losses).tolist() == [True, False, False]


@pytest.mark.parametrize("kernel", KERNELS)
def test_threads_do_not_change_a_bit(monkeypatch, kernel):
    monkeypatch.setattr(cpu, "allowed_cores", lambda: 5)
    for arguments in getattr(Cases(100, 700), kernel)(**WIDE[kernel]):
        one, many = (results_on(choose_device("cpu", n), kernel, arguments) for n in (1, 5))
        assert all(map(np.array_equal, one, many))
