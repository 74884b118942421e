import tracemalloc

import numpy as np
import pytest

import vsmcore as vsm
from tests.vectors.examples import assert_best, random_vectors, unit
from vsmcore.backend.cpu import Cpu


@pytest.fixture(params=["one block", "many blocks"])
def blocks(request, monkeypatch):
    if request.param == "many blocks":
        monkeypatch.setattr(Cpu, "block_floats", 37)


@pytest.fixture
def vectors(blocks):
    return random_vectors(600)


def test_similarity_is_the_cosine():
    vectors = vsm.Vectors(["a", "b", "c"], [[3e20, 4e20], [4e-20, 3e-20], [-6, -8]])
    assert vectors.similarity("a", "b") == pytest.approx(0.96)
    assert vectors.similarity("a", "c") == pytest.approx(-1)


@pytest.mark.parametrize(("k", "among"), [(1, None), (50, None), (10, 100), (10, 3), (10**12, 90)])
def test_nearest_to_a_key_leaves_it_out(vectors, k, among):
    rows = unit(vectors.matrix)
    found = vectors.nearest("k7", k, among=among)
    assert_best(found, vectors, rows[:among] @ rows[7], k, without=[7])


def test_nearest_to_a_vector_leaves_nothing_out(vectors):
    query = 3 * vectors["k7"]
    for form in (query, query.tolist(), query.astype(np.float64)):
        assert_best(vectors.nearest(form), vectors, unit(vectors.matrix) @ unit(query), 10)


def test_a_batch_gives_a_list_for_each_query(vectors):
    cosines = unit(vectors.matrix) @ unit(vectors.matrix).T
    by_key = vectors.nearest(iter(vectors.keys), 3)
    by_vector = vectors.nearest(np.asfortranarray(vectors.matrix), 3)
    assert len(by_key) == len(by_vector) == 600
    for row, scores in enumerate(cosines):
        assert_best(by_key[row], vectors, scores, 3, without=[row])
        assert_best(by_vector[row], vectors, scores, 3)
    assert vectors.nearest([]) == vectors.nearest(np.empty((0, 8))) == []


def test_ties_go_to_the_earlier_row(blocks):
    vectors = vsm.Vectors(range(200), [[row % 2, 1 - row % 2] for row in range(200)])
    assert vectors.nearest(2, 60) == [(row, 1) for row in range(0, 122, 2) if row != 2]
    assert vectors.nearest(199, 2) == [(1, 1), (3, 1)]


def test_a_zero_vector_has_similarity_zero():
    vectors = vsm.Vectors(["a", "minus", "zero", "b"], [[1, 0], [-1, 0], [0, 0], [2, 0]])
    assert vectors.similarity("zero", "a") == vectors.similarity("zero", "zero") == 0
    assert vectors.nearest("a") == [("b", 1), ("zero", 0), ("minus", -1)]
    assert vectors.nearest("zero") == [("a", 0), ("minus", 0), ("b", 0)]
    assert vectors.analogy("a", "b", "zero") == [("minus", 0)]
    assert vectors.analogy("zero", "a", "minus", method="mul") == [("b", 0)]


@pytest.mark.parametrize("among", [None, 100])
@pytest.mark.parametrize("method", ["add", "mul"])
def test_analogy(vectors, method, among):
    rows = unit(vectors.matrix)
    a, b, c = rows[[3, 40, 500]]
    if method == "add":
        scores = rows @ unit(b - a + c)
    else:
        near_a, near_b, near_c = ((rows @ given + 1) / 2 for given in (a, b, c))
        scores = near_b * near_c / (near_a + 1e-6)
    found = vectors.analogy("k3", "k40", "k500", 20, method=method, among=among)
    assert_best(found, vectors, scores[:among], 20, without=[3, 40, 500])


def test_a_batch_never_holds_all_its_scores():
    vectors = random_vectors(40_000, dim=4)
    queries = vectors.matrix[:1500]  # All the scores would take 240 MB.
    tracemalloc.start()
    try:
        found = vectors.nearest(queries, 1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [best[0][1] for best in found] == pytest.approx([1] * 1500, abs=1e-6)
    assert peak < 20e6


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda vectors: vectors.nearest("k1", 0), "k "),
        (lambda vectors: vectors.nearest("k1", 2.5), "k "),
        (lambda vectors: vectors.nearest("k1", among=-1), "among"),
        (lambda vectors: vectors.nearest(["k1", "zebra"]), "'zebra' is not in"),
        (lambda vectors: vectors.nearest([1.0, 2.0]), "needs 8 numbers"),
        (lambda vectors: vectors.nearest(np.ones((2, 2, 8))), "needs 8 numbers"),
        (lambda vectors: vectors.nearest([np.nan] * 8), "NaN"),
        (lambda vectors: vectors.analogy("k1", "k2", "k3", method="sum"), "method"),
    ],
)
def test_bad_queries_are_refused(ask, message):
    with pytest.raises(vsm.Error, match=message):
        ask(random_vectors(5))
