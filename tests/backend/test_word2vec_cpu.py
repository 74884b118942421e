"""The parts of word2vec that only the CPU has: compiled widths, pairs, and copies of hot rows."""

from dataclasses import replace

import numpy as np
import pytest

from tests.backend import word2vec_reference as reference
from tests.backend.test_word2vec_kernels import assert_matches_reference
from tests.backend.word2vec_cpu_reference import CbowPairReference
from tests.backend.word2vec_problems import make_problem, with_tags
from vsmcore._cpu import simd_levels, word2vec
from vsmcore.backend import choose_device, hot_rows
from vsmcore.backend.hot_rows import HotRows


@pytest.fixture(params=simd_levels())
def cpu(request, monkeypatch):
    monkeypatch.setenv("VSMCORE_SIMD", request.param)
    return choose_device("cpu", threads=1)


@pytest.mark.parametrize("dim", [4, 8, 12, 16, 24, 32, 48, 64, 80, 96, 112, 128, 129])
def test_cbow_at_every_compiled_width(cpu, dim):
    assert_matches_reference(make_problem(architecture="cbow", dim=dim), cpu)


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("loss", ["ns", "nce"])
@pytest.mark.parametrize("negatives", [2, 4, 5, 6, 11])
@pytest.mark.parametrize("length", [2, 3, 130])
def test_noise_is_shared_along_a_stretch(cpu, architecture, loss, negatives, length):
    settings = {"architecture": architecture, "loss": loss, "negatives": negatives}
    problem = make_problem([length], dim=12, sample=0, learning_rate=0.03, **settings)
    assert_matches_reference(problem, cpu)


def test_cbow_follows_a_path_longer_than_a_vector(cpu):
    problem = make_problem(architecture="cbow", loss="hs", dim=20, learning_rate=0.05)
    steps = 2 * np.arange(35, dtype=np.uint32) + np.arange(35, dtype=np.uint32) % 3 // 2
    paths = {"path_offsets": 35 * np.arange(151), "path_steps": np.tile(steps, 150)}
    problem.spec = replace(problem.spec, **paths)
    assert_matches_reference(problem, cpu)


@pytest.mark.parametrize("loss", ["ns", "nce"])
def test_a_pair_takes_the_steps_of_its_two_windows(loss):
    """At a tiny rate their order does not matter."""
    problem = make_problem(n_words=10, architecture="cbow", loss=loss, dim=3)
    pair, noise, rate = [(7, [1, 4, 4, 9]), (2, [4, 7])], [0, 2, 2, 7, 3, 5, 8], 1e-7
    together = CbowPairReference(problem.spec, problem.weights)
    together.cbow_pair(pair, noise, rate)
    start, singly = (reference.Reference(problem.spec, problem.weights) for _ in range(2))
    for target, context in pair:
        steps = list(reference.decisions(problem.spec, target, noise))
        singly.cbow(reference.Tokens(singly, context), list(range(len(context))), steps, rate)
    assert together.loss == pytest.approx(singly.loss)
    assert np.abs(singly.input - start.input).max() > 0.1 * rate
    for table in ("input", "output", "shift"):
        found, expected = getattr(together, table), getattr(singly, table)
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * rate)


def many_stretches(**settings):
    return make_problem([50] * 400, cuts=range(30, 20_000, 30), **settings)


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("loss", ["ns", "nce", "hs"])
def test_one_thread_trains_its_hot_rows_as_it_would_the_table(architecture, loss):
    def trained(hot):
        problem = make_problem(architecture=architecture, loss=loss)
        given = problem.spec, problem.weights, problem.text, problem.stretches
        word2vec(*given, simd_levels()[-1], 1, None, hot)
        return problem.weights

    shared, copied = trained((0, 0)), trained((7, 20))
    for table in ["input", "output", "shift"] if loss == "nce" else ["input", "output"]:
        np.testing.assert_allclose(getattr(copied, table), getattr(shared, table), atol=1e-6)
    with pytest.raises(ValueError, match="too many hot rows"):
        trained((0, 151))


@pytest.mark.parametrize("threads", [2, 7])
@pytest.mark.parametrize("loss", ["ns", "hs"])
def test_threads_average_their_hot_rows(monkeypatch, loss, threads):
    monkeypatch.setattr(hot_rows, "LEAST_RATE_SUM", 0)
    problem = many_stretches(loss=loss, learning_rate=1e-3)
    alone, together = (problem.run_on(choose_device("cpu", count))[0] for count in (1, threads))
    for table in ("input", "output"):
        start = getattr(problem.weights, table)[0]
        one, many = (getattr(weights, table)[0] - start for weights in (alone, together))
        assert one @ many / np.linalg.norm(one) / np.linalg.norm(many) > 0.8
        assert 0.8 / threads < np.linalg.norm(many) / np.linalg.norm(one) < 1.1


def test_a_frozen_hot_row_keeps_its_bits(monkeypatch):
    monkeypatch.setattr(hot_rows, "LEAST_RATE_SUM", 0)
    problem, frozen = many_stretches(learning_rate=0.01), np.arange(150) % 2 == 0
    problem.spec = replace(problem.spec, frozen=frozen)
    trained = problem.run_on(choose_device("cpu", 3))[0].input
    assert (trained == problem.weights.input).all(axis=1).tolist() == frozen.tolist()


def test_only_rows_that_a_thread_changes_often_are_hot():
    spec = make_problem(n_words=800).spec
    counts = [HotRows(spec).counts(tokens, 2) for tokens in (100, 10_000, 10**9)]
    assert counts[0] == (0, 0)
    assert 0 < counts[1][0] < counts[1][1]
    assert counts[2] == (50, 50)
    assert HotRows(spec).counts(16 * 10_000, 32) == counts[1]

    shares = spec.kept_shares.copy()
    shares[3] = 0  # As when a model is updated on text that lacks one of its words.
    assert HotRows(replace(spec, kept_shares=shares)).counts(10**9, 2)[0] == 3


def test_documents_have_fewer_hot_rows():
    words = make_problem(n_words=800, architecture="cbow")
    documents = with_tags(words, [[0]] * 5)
    counts = [HotRows(problem.spec).counts(10_000, 2)[1] for problem in (documents, words)]
    assert counts[0] < counts[1]
