"""The contract of the word2vec kernels."""

from dataclasses import replace

import numpy as np
import pytest

from tests.backend.word2vec_cpu_reference import reference_for
from tests.backend.word2vec_problems import make_problem, with_subwords, with_tags
from tests.backend.word2vec_reference import Reference, output_rows
from vsmcore.backend import crowding, cuda_word2vec

every_architecture = pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
every_loss = pytest.mark.parametrize("loss", ["ns", "nce", "hs", "hs+ns"])


@pytest.fixture(autouse=True)
def general_kernel(monkeypatch):
    """A GPU's ring kernel has a contract of its own, in test_word2vec_gpu_ring.py."""
    monkeypatch.setattr(cuda_word2vec, "KERNEL", "general")


@pytest.fixture
def lone_worker(device, monkeypatch):
    """Trains one stretch at a time, undamped."""
    monkeypatch.setattr(crowding, "MOST_WARPS", 1)
    monkeypatch.setattr(crowding, "CROWD_RATE", np.inf)
    return device


def assert_matches_reference(problem, device, damping=None):
    reference = reference_for(device, problem.spec)(problem.spec, problem.weights, damping)
    expected = reference.train(problem.text, problem.stretches)
    weights, loss, predictions = problem.run_on(device)
    dim = problem.spec.dim
    assert predictions == expected.predictions > 0
    assert loss == pytest.approx(expected.loss, rel=1e-4)
    pairs = [
        (weights.input[:, :dim], expected.input),
        (output_rows(problem.spec, weights), expected.output),
    ]
    if problem.spec.loss == "nce":
        pairs.append((weights.shift, expected.shift))
    for trained, right in pairs:
        np.testing.assert_allclose(trained, right, rtol=0, atol=3e-5, equal_nan=False)
    assert np.abs(expected.input - problem.weights.input[:, :dim]).max() > 0.01
    assert not weights.input[:, dim:].any()
    assert not weights.output.reshape(-1, weights.input.shape[1])[:, dim:].any()


@every_architecture
@every_loss
@pytest.mark.parametrize("dim", [1, 7, 16, 31, 33, 100, 300, 1025])
def test_dimensions(lone_worker, architecture, loss, dim):
    problem = make_problem(architecture=architecture, loss=loss, dim=dim)
    assert_matches_reference(problem, lone_worker)


@every_architecture
@every_loss
@pytest.mark.parametrize(
    "shape",
    [
        pytest.param({"lengths": [45], "window": 25, "learning_rate": 0.01}, id="wide windows"),
        pytest.param({"window": 1, "negatives": 1}, id="least"),
        pytest.param({"full_windows": True, "window": 3}, id="full windows"),
        pytest.param({"noise_exponent": -0.5}, id="rare noise"),
        pytest.param({"negatives": 17}, id="many negatives"),
        pytest.param({"n_words": 2, "sample": 0, "negatives": 7}, id="two words"),
        pytest.param({"lengths": [31, 33, 32], "window": 2}, id="around a warp"),
        pytest.param({"lengths": [0, 0, 20, 0, 9, 0], "cuts": [7, 7, 20, 28]}, id="stretches"),
    ],
)
def test_shapes(lone_worker, architecture, loss, shape):
    problem = make_problem(architecture=architecture, loss=loss, dim=20, **shape)
    assert_matches_reference(problem, lone_worker)


@every_architecture
def test_lone_words_change_nothing(lone_worker, architecture):
    problem = make_problem([1, 0, 1, 1], architecture=architecture)
    weights, loss, predictions = problem.run_on(lone_worker)
    assert loss == predictions == 0
    np.testing.assert_array_equal(weights.input, problem.weights.input)


@every_loss
def test_huge_scores_give_the_true_loss(lone_worker, loss):
    problem = make_problem(loss=loss, dim=16, learning_rate=1e-9)
    problem.weights.input[:] *= 300
    expected = Reference(problem.spec, problem.weights).train(problem.text, problem.stretches)
    assert problem.run_on(lone_worker)[1] == pytest.approx(expected.loss, rel=1e-4)


@every_architecture
def test_nan_shows_in_the_loss(lone_worker, architecture):
    problem = make_problem(architecture=architecture)
    problem.weights.input[:, 3] = np.nan
    assert np.isnan(problem.run_on(lone_worker)[1])


@every_architecture
@every_loss
def test_damping_scales_each_row(gpu, monkeypatch, architecture, loss):
    damping = crowding.Damping(*np.random.default_rng(0).uniform(0.1, 1, (2, 150)).astype("f4"))
    monkeypatch.setattr(crowding, "damping_for", lambda *_: damping)
    assert_matches_reference(make_problem(architecture=architecture, loss=loss), gpu, damping)


@every_architecture
@every_loss
@pytest.mark.parametrize(("warps", "warps_per_block"), [(3, 4), (7, 2), (16, 4), (50, 1)])
def test_many_warps_train_each_window_once(
    gpu, monkeypatch, architecture, loss, warps, warps_per_block
):
    """At a tiny rate, with zero outputs, the order of the changes does not matter.

    Fibers never interrupt a change, so here only a real GPU could lose one. `make test-races`
    looks for that on real threads.
    """
    monkeypatch.setattr(crowding, "useful_warps", lambda *_: warps)
    monkeypatch.setattr(cuda_word2vec, "WARPS_PER_BLOCK", warps_per_block)
    monkeypatch.setenv("VSMCORE_SHIM_SEED", str(warps))
    settings = {"architecture": architecture, "loss": loss, "dim": 5, "learning_rate": 1e-7}
    problem = make_problem([13] * 20, cuts=range(9, 260, 9), **settings)
    problem.weights.output[:] = 0
    expected = Reference(problem.spec, problem.weights).train(problem.text, problem.stretches)
    weights, total_loss, predictions = problem.run_on(gpu)
    assert predictions == expected.predictions
    assert total_loss == pytest.approx(expected.loss, rel=1e-4)
    assert np.abs(expected.output).max() > 1e-8
    np.testing.assert_allclose(
        output_rows(problem.spec, weights), expected.output, rtol=1e-3, atol=1e-11
    )


@pytest.mark.parametrize("dim", [2000, 6000])
def test_cbow_fits_wide_rows_into_shared_memory(gpu, dim):
    assert_matches_reference(make_problem(architecture="cbow", dim=dim, learning_rate=0.01), gpu)


@every_architecture
@every_loss
@pytest.mark.parametrize(("dim", "window"), [(7, 1), (100, 4), (150, 25)])
def test_subwords(lone_worker, architecture, loss, dim, window):
    settings = {"architecture": architecture, "loss": loss, "dim": dim, "window": window}
    problem = make_problem([9, 0, 1, 2, 40], cuts=[30], learning_rate=0.02, **settings)
    assert_matches_reference(with_subwords(problem), lone_worker)


@every_architecture
def test_damping_scales_each_subword(gpu, monkeypatch, architecture):
    factors = np.random.default_rng(0).uniform(0.1, 1, 330).astype("f4")
    damping = crowding.Damping(factors[:180], factors[180:])
    monkeypatch.setattr(crowding, "damping_for", lambda *_: damping)
    assert_matches_reference(with_subwords(make_problem(architecture=architecture)), gpu, damping)


@every_architecture
@every_loss
def test_frozen_words_keep_their_bits(lone_worker, architecture, loss):
    problem = make_problem(architecture=architecture, loss=loss, sample=0)
    frozen = np.arange(150) % 2 == 0
    problem.spec = replace(problem.spec, frozen=frozen)
    assert_matches_reference(problem, lone_worker)
    trained = problem.run_on(lone_worker)[0].input
    np.testing.assert_array_equal(trained[frozen], problem.weights.input[frozen])


@every_loss
@pytest.mark.parametrize("subwords", [False, True])
def test_cbow_by_sums(lone_worker, loss, subwords):
    problem = make_problem(architecture="cbow", combine="sum", loss=loss, learning_rate=0.02)
    assert_matches_reference(with_subwords(problem) if subwords else problem, lone_worker)


DOCUMENTS = [9, 0, 1, 2, 1, 30]
ONE_TAG_EACH = [[0], [1], [2], [0], [3], [4]]
ANY_TAGS = [[0, 1], [2], [3], [], [], list(range(19))]
every_document_model = pytest.mark.parametrize(
    ("tags", "model"),
    [
        pytest.param(ONE_TAG_EACH, {"cbow": True, "tags_only": True}, id="dbow"),
        pytest.param(ANY_TAGS, {"tags_only": True}, id="dbow, any tags"),
        pytest.param(ANY_TAGS, {}, id="dbow with words"),
        pytest.param(ANY_TAGS, {"cbow": True}, id="dm"),
        pytest.param(ANY_TAGS, {"cbow": True, "combine": "sum"}, id="dm by sums"),
        pytest.param(ONE_TAG_EACH, {"cbow": True, "combine": "concat"}, id="dm concatenated"),
        pytest.param([[0, 1], [2, 1]] * 3, {"cbow": True, "combine": "concat"}, id="two tags too"),
    ],
)


@every_document_model
@every_loss
@pytest.mark.parametrize(("dim", "window", "negatives"), [(7, 2, 5), (100, 3, 2), (150, 11, 8)])
def test_documents(lone_worker, tags, model, loss, dim, window, negatives):
    settings = {"loss": loss, "dim": dim, "window": window, "negatives": negatives}
    problem = make_problem(DOCUMENTS, cuts=[4, 25], learning_rate=0.02, **settings)
    assert_matches_reference(with_tags(problem, tags, **model), lone_worker)


@every_document_model
def test_tags_are_trained_among_frozen_words(lone_worker, tags, model):
    problem = make_problem(DOCUMENTS, dim=20, sample=0)
    problem = with_tags(problem, tags, frozen=np.ones(150, bool), **model)
    assert_matches_reference(problem, lone_worker)
    trained = problem.run_on(lone_worker)[0].input
    np.testing.assert_array_equal(trained[:150], problem.weights.input[:150])


@every_document_model
def test_damping_scales_each_tag(gpu, monkeypatch, tags, model):
    problem = with_tags(make_problem(DOCUMENTS, dim=20), tags, **model)
    factors = np.random.default_rng(0).uniform(0.1, 1, 150 + len(problem.weights.input))
    damping = crowding.Damping(factors[150:].astype("f4"), factors[:150].astype("f4"))
    monkeypatch.setattr(crowding, "damping_for", lambda *_: damping)
    assert_matches_reference(problem, gpu, damping)
