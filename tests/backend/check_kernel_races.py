"""Every shipped kernel, with several blocks at work on the same rows.

Only `make test-races` runs this file. ThreadSanitizer ends the run at the first race.
"""

import numpy as np
import pytest

from tests.backend import test_fused_outputs, test_nn_kernels, test_top_k
from tests.backend.word2vec_cpu_reference import reference_for
from tests.backend.word2vec_problems import make_problem, with_subwords, with_tags
from tests.backend.word2vec_reference import output_rows
from vsmcore.backend import choose_device, crowding, cuda_word2vec


@pytest.fixture
def gpu(shim):
    return choose_device("cuda:1")


@pytest.mark.parametrize("kernel", test_nn_kernels.KERNELS)
def test_neural_kernels(gpu, kernel):
    test_nn_kernels.test_kernels_match_their_references(gpu, kernel, size=33, n=17)


def test_rows_long_enough_for_a_block_each(gpu):
    test_nn_kernels.test_kernels_match_their_references(gpu, "softmax_loss", size=1025, n=4)


@pytest.mark.parametrize("kernel", test_fused_outputs.KERNELS)
def test_output_layers_with_several_tiles_of_units_and_columns(gpu, kernel):
    test_fused_outputs.test_many_units(gpu, kernel)


@pytest.mark.parametrize(("n_columns", "k"), [(2500, 10), (2500, 129), (9000, 10)])
def test_top_k_whole_and_in_parts(gpu, n_columns, k):
    scores = np.random.default_rng(0).normal(size=(2, n_columns)).astype(np.float32)
    rows = test_top_k.best_of(gpu, scores, np.ones(n_columns, np.float32), k, step=n_columns)[1]
    np.testing.assert_array_equal(rows, np.argsort(-scores)[:, :k])


@pytest.mark.parametrize("has_subwords", [False, True], ids=["words", "subwords"])
@pytest.mark.parametrize("loss", ["ns", "nce", "hs"])
@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize(("kernel", "dim"), [("ring", 20), ("general", 132)])
def test_many_warps_lose_no_change(gpu, monkeypatch, kernel, dim, architecture, loss, has_subwords):
    """At a tiny rate, with zero outputs, the order of the changes does not matter."""
    monkeypatch.setattr(cuda_word2vec, "KERNEL", kernel)
    monkeypatch.setattr(crowding, "useful_warps", lambda *_: 8)
    settings = {"architecture": architecture, "loss": loss, "dim": dim, "learning_rate": 1e-7}
    problem = make_problem([7] * 10, n_words=12, cuts=range(7, 70, 7), sample=0, **settings)
    if has_subwords:
        problem = with_subwords(problem)
    assert_no_change_is_lost(problem, gpu)


@pytest.mark.parametrize("model", [{}, {"cbow": True}, {"cbow": True, "combine": "concat"}])
def test_many_warps_share_a_tag(gpu, monkeypatch, model):
    monkeypatch.setattr(crowding, "useful_warps", lambda *_: 8)
    settings = {"loss": "hs+ns", "dim": 20, "window": 2, "learning_rate": 1e-7, "sample": 0}
    problem = make_problem([7] * 10, n_words=12, cuts=range(7, 70, 7), **settings)
    assert_no_change_is_lost(with_tags(problem, [[0], [1]] * 5, **model), gpu)


def assert_no_change_is_lost(problem, gpu):
    problem.weights.output[:] = 0
    reference = reference_for(gpu, problem.spec)(problem.spec, problem.weights)
    expected = reference.train(problem.text, problem.stretches).output
    largest = np.abs(expected).max()
    assert largest > 1e-8
    trained = output_rows(problem.spec, problem.run_on(gpu)[0])
    np.testing.assert_allclose(trained, expected, atol=1e-3 * largest)
