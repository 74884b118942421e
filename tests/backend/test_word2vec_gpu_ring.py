"""The contract of a GPU's ring kernel."""

from dataclasses import replace

import numpy as np
import pytest

from tests.backend.word2vec_problems import make_problem, with_subwords
from tests.backend.word2vec_ring_reference import ring_reference
from vsmcore import DeviceError
from vsmcore.backend import choose_device, crowding, cuda_word2vec

every_architecture = pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
every_loss = pytest.mark.parametrize("loss", ["ns", "nce", "hs"])


@pytest.fixture(autouse=True)
def one_undamped_ring(monkeypatch):
    monkeypatch.setattr(cuda_word2vec, "KERNEL", "ring")
    monkeypatch.setattr(crowding, "MOST_WARPS", 1)
    monkeypatch.setattr(crowding, "CROWD_RATE", np.inf)


def assert_matches_reference(problem, gpu, damping=None):
    expected = ring_reference(problem, damping)
    weights, loss, predictions = problem.run_on(gpu)
    dim = problem.spec.dim
    assert predictions == expected.predictions > 0
    assert loss == pytest.approx(expected.loss, rel=1e-4)
    for table in (
        ["input", "output", "shift"] if problem.spec.loss == "nce" else ["input", "output"]
    ):
        trained = weights.matrix(table, dim)
        right = getattr(expected, table).reshape(trained.shape)
        np.testing.assert_allclose(trained, right, rtol=0, atol=3e-5, equal_nan=False)
        assert np.abs(right - problem.weights.matrix(table, dim)).max() > 0.003
    assert not weights.input[:, dim:].any()
    assert not weights.output[:, dim:].any()


@every_architecture
@every_loss
@pytest.mark.parametrize("dim", [1, 4, 7, 31, 33, 64, 100, 124, 125, 128])
def test_dimensions(gpu, architecture, loss, dim):
    assert_matches_reference(make_problem(architecture=architecture, loss=loss, dim=dim), gpu)


@every_architecture
@every_loss
@pytest.mark.parametrize(
    "shape",
    [
        pytest.param({"lengths": [80], "window": 25, "learning_rate": 0.01}, id="wide windows"),
        pytest.param({"lengths": [3, 5], "window": 140, "sample": 0}, id="the widest ring"),
        pytest.param({"window": 1, "negatives": 1}, id="least"),
        pytest.param({"lengths": [40], "full_windows": True, "window": 8}, id="16 inputs"),
        pytest.param({"lengths": [40], "full_windows": True, "window": 9}, id="18 inputs"),
        pytest.param({"noise_exponent": -0.5}, id="rare noise"),
        pytest.param({"negatives": 6}, id="a step of one output"),
        pytest.param({"lengths": [70], "negatives": 17}, id="many negatives"),
        pytest.param({"negatives": 170, "learning_rate": 0.01}, id="two draws a window"),
        pytest.param({"lengths": [200, 150], "window": 1}, id="laps of the noise buffer"),
        pytest.param({"n_words": 2, "sample": 0, "negatives": 7}, id="two words"),
        pytest.param({"lengths": [31, 33, 32], "window": 2}, id="around a warp"),
        pytest.param({"lengths": [2, 3, 4, 5, 6], "window": 2, "sample": 0}, id="around a ring"),
        pytest.param({"lengths": [0, 0, 20, 0, 9, 0], "cuts": [7, 7, 20, 28]}, id="stretches"),
    ],
)
def test_shapes(gpu, architecture, loss, shape):
    settings = {"architecture": architecture, "loss": loss, "dim": 20, "learning_rate": 0.05}
    assert_matches_reference(make_problem(**settings | shape), gpu)


@pytest.mark.parametrize("noise_uses", [1, 2, 4, 9])
def test_noise_is_the_same_however_often_it_is_used(gpu, noise_uses):
    problem = make_problem([120], dim=8, window=2, negatives=9)
    problem.spec = replace(problem.spec, noise_uses=noise_uses)
    assert_matches_reference(problem, gpu)


@every_architecture
@every_loss
@pytest.mark.parametrize(("dim", "window"), [(7, 1), (100, 4), (40, 25)])
def test_subwords(gpu, architecture, loss, dim, window):
    settings = {"architecture": architecture, "loss": loss, "dim": dim, "window": window}
    problem = make_problem([9, 0, 1, 2, 40], cuts=[30], learning_rate=0.02, **settings)
    assert_matches_reference(with_subwords(problem), gpu)


@every_architecture
@every_loss
@pytest.mark.parametrize("has_subwords", [False, True])
def test_damping_scales_each_row(gpu, monkeypatch, architecture, loss, has_subwords):
    problem = make_problem(architecture=architecture, loss=loss)
    if has_subwords:
        problem = with_subwords(problem)
    random = np.random.default_rng(0)
    sizes = len(problem.weights.input), len(problem.weights.output)
    damping = crowding.Damping(*(random.uniform(0.1, 1, size).astype("f4") for size in sizes))
    monkeypatch.setattr(crowding, "gpu_damping_for", lambda *_: damping)
    assert_matches_reference(problem, gpu, damping)


@every_architecture
def test_frozen_words_keep_their_bits(gpu, architecture):
    problem = make_problem(architecture=architecture, sample=0)
    frozen = np.arange(150) % 2 == 0
    problem.spec = replace(problem.spec, frozen=frozen)
    assert_matches_reference(problem, gpu)
    trained = problem.run_on(gpu)[0].input
    np.testing.assert_array_equal(trained[frozen], problem.weights.input[frozen])


@pytest.mark.parametrize(
    ("architecture", "loss"), [("skipgram", "ns"), ("skipgram", "nce"), ("cbow", "hs")]
)
def test_distinct_words_train_as_on_the_cpu(gpu, architecture, loss):
    problem = make_problem([30, 25], architecture=architecture, loss=loss)
    problem.text.ids[:] = np.arange(55) % 30
    expected = problem.run_on(choose_device("cpu", threads=1))[0]
    weights = problem.run_on(gpu)[0]
    np.testing.assert_allclose(weights.input, expected.input, rtol=0, atol=3e-5)
    np.testing.assert_allclose(weights.output, expected.output, rtol=0, atol=3e-5)


@every_architecture
def test_lone_words_change_nothing(gpu, architecture):
    problem = make_problem([1, 0, 1, 1], architecture=architecture)
    weights, loss, predictions = problem.run_on(gpu)
    assert loss == predictions == 0
    np.testing.assert_array_equal(weights.input, problem.weights.input)


@every_architecture
def test_a_tree_of_one_word_changes_nothing(gpu, architecture):
    problem = make_problem(n_words=1, sample=0, architecture=architecture, loss="hs")
    weights, loss, predictions = problem.run_on(gpu)
    assert loss == 0 < predictions
    np.testing.assert_array_equal(weights.input, problem.weights.input)
    np.testing.assert_array_equal(weights.output, problem.weights.output)


@every_loss
def test_huge_scores_give_the_true_loss(gpu, loss):
    problem = make_problem(loss=loss, dim=16, learning_rate=1e-9)
    problem.weights.input[:] *= 300
    assert problem.run_on(gpu)[1] == pytest.approx(ring_reference(problem).loss, rel=1e-4)


@every_architecture
def test_nan_shows_in_the_loss(gpu, architecture):
    problem = make_problem(architecture=architecture)
    problem.weights.input[:, 3] = np.nan
    assert np.isnan(problem.run_on(gpu)[1])


@every_architecture
@every_loss
@pytest.mark.parametrize("warps", [3, 50])
@pytest.mark.parametrize("table", ["input", "output"])
def test_many_warps_train_each_window_once(gpu, monkeypatch, architecture, loss, warps, table):
    """At a tiny rate, with one table at zero, the order of the changes does not matter.

    Fibers never interrupt a change, so here only a real GPU could lose one. `make test-races`
    looks for that on real threads.
    """
    monkeypatch.setattr(crowding, "useful_warps", lambda *_: warps)
    monkeypatch.setenv("VSMCORE_SHIM_SEED", str(warps))
    settings = {"architecture": architecture, "loss": loss, "dim": 5, "learning_rate": 1e-7}
    problem = make_problem([13] * 12, cuts=range(9, 156, 9), **settings)
    getattr(problem.weights, table)[:] = 0
    expected = ring_reference(problem)
    weights, total_loss, predictions = problem.run_on(gpu)
    assert predictions == expected.predictions
    assert total_loss == pytest.approx(expected.loss, rel=1e-4)
    right = getattr(expected, table)
    assert np.abs(right).max() > 1e-8
    np.testing.assert_allclose(weights.matrix(table, 5), right, rtol=1e-3, atol=1e-11)


def kernel_for(gpu, **settings):
    problem = make_problem(**settings)
    return gpu.word2vec(problem.spec, problem.weights, len(problem.text.ids))


@pytest.mark.parametrize(
    "settings", [{"dim": 129}, {"window": 31}, {"window": 10**9}, {"negatives": 1000}]
)
def test_what_does_not_fit_a_ring_goes_to_the_general_kernel(gpu, monkeypatch, settings):
    with pytest.raises(DeviceError, match="too large for the ring kernel"):
        kernel_for(gpu, **settings)
    monkeypatch.setattr(cuda_word2vec, "KERNEL", "auto")
    assert kernel_for(gpu, **settings).kernel_name == "general"


def test_the_ring_kernel_is_chosen_unless_few_rings_fit(gpu, monkeypatch):
    monkeypatch.setattr(cuda_word2vec, "KERNEL", "auto")
    assert kernel_for(gpu).kernel_name == kernel_for(gpu, dim=128).kernel_name == "ring"
    assert kernel_for(gpu, architecture="cbow").kernel_name == "ring"
    monkeypatch.setattr(gpu.kernels, "resident_ring_warps", lambda *_: 1)
    assert kernel_for(gpu).kernel_name == "general"
