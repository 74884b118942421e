from math import inf, log

import numpy as np
import pytest
import scipy.sparse
from scipy.spatial.distance import jensenshannon

import vsmcore as vsm

KEYS, ROWS = (
    ["a", "b", "c", "nothing"],
    np.array([[1, 3, 0], [2, 1, 1], [0, 0, 4], [0, 0, 0]], "f4"),
)
DENSE, SPARSE = vsm.Vectors(KEYS, ROWS), vsm.Vectors(KEYS, scipy.sparse.csr_array(ROWS))
BY_HAND = {
    "cosine": 5 / 60**0.5,
    "euclidean": 6**0.5,
    "lin": 7 / 8,
    "jaccard": 2 / 6,
    "dice": 4 / 8,
    "kl": log(1 / 2) / 4 + log(3) * 3 / 4,
    "js": jensenshannon(ROWS[0], ROWS[1]) ** 2,
}
SM = "cat\tpurr\t3\ncat\tfur\t1.5\ndog\tbark\t2\ndog\tfur\t1\n"


@pytest.mark.parametrize("vectors", [DENSE, SPARSE])
@pytest.mark.parametrize("measure", BY_HAND)
def test_measures_worked_by_hand(vectors, measure):
    assert vectors.similarity("a", "b", measure=measure) == pytest.approx(
        BY_HAND[measure], abs=1e-6
    )
    assert vectors.nearest("a", 1, measure=measure) == [
        ("b", pytest.approx(BY_HAND[measure], abs=1e-6))
    ]


def test_vectors_that_share_nothing():
    found = [
        SPARSE.similarity("a", other, measure=m)
        for other in ("c", "nothing")
        for m in ("lin", "kl", "js")
    ]
    assert found == pytest.approx([0, inf, log(2)] * 2)


@pytest.mark.parametrize("measure", ["lin", "jaccard", "dice", "kl", "js"])
def test_a_measure_that_needs_weights_refuses_negative_numbers(measure):
    with pytest.raises(vsm.SettingError, match="no negative number"):
        vsm.Vectors(KEYS, ROWS - 1).nearest("a", measure=measure)


def test_sparse_vectors_answer_as_dense_ones_do(tmp_path):
    random = np.random.default_rng(0)
    rows = (random.random((60, 40)) * (random.random((60, 40)) < 0.4)).astype("f4")
    vsm.Vectors(range(60), scipy.sparse.csr_array(rows)).save(tmp_path / "sparse.vsm")
    dense, sparse = vsm.Vectors(range(60), rows), vsm.load(tmp_path / "sparse.vsm")
    assert scipy.sparse.issparse(sparse.matrix)
    np.testing.assert_array_equal(sparse[7], dense[7])
    for ask in (
        lambda v: v.nearest(3),
        lambda v: v.nearest(rows[5] + 1, among=20),
        lambda v: v.analogy(1, 2, 3),
        lambda v: v.analogy(1, 2, 3, method="mul"),
    ):
        assert dict(ask(sparse)) == pytest.approx(dict(ask(dense)), abs=1e-5)


@pytest.mark.parametrize(
    "text", [SM, "\ufeff" + SM.replace("\t", " ").replace("\n", "\r\n") + "\r\n", SM.rstrip()]
)
def test_dissects_sparse_file(tmp_path, text):
    (tmp_path / "m.sm").write_bytes(text.encode())
    assert vsm.load(tmp_path / "m.sm").strongest_contexts("cat") == [("purr", 3), ("fur", 1.5)]


def test_rows_and_cols_give_the_order(tmp_path):
    for suffix, text in {"sm": SM, "rows": "dog\ncat\nfish\n", "cols": "fur 25\npurr 3\n"}.items():
        (tmp_path / f"m.{suffix}").write_text(text)
    with pytest.warns(UserWarning, match="1 entries are left out"):
        vectors = vsm.load(tmp_path / "m.sm")
    assert (vectors.keys, vectors.matrix.toarray().tolist()) == (
        ["dog", "cat", "fish"],
        [[1, 0], [1.5, 3], [0, 0]],
    )


@pytest.mark.parametrize("name", ["m.sm", "m.dm", "m.sm.gz"])
@pytest.mark.parametrize("vectors", [DENSE, SPARSE])
def test_a_round_trip_keeps_even_an_empty_row(tmp_path, vectors, name):
    vectors.save(tmp_path / name)
    loaded = vsm.load(tmp_path / name)
    assert (loaded.keys, (tmp_path / "m.cols").read_text()) == (KEYS, "0\n1\n2\n")
    np.testing.assert_array_equal(loaded[KEYS], ROWS)


@pytest.mark.parametrize("row", ["dog\t2", "dog\tbark\tloud", "big dog\tbark\t2"])
def test_a_bad_row_is_named(tmp_path, row):
    (tmp_path / "m.sm").write_text(SM.replace("dog\tbark\t2", row))
    with pytest.raises(vsm.DataError, match="line 3"):
        vsm.load(tmp_path / "m.sm")


def test_word2vecs_formats_refuse_sparse_vectors(tmp_path):
    with pytest.raises(vsm.SettingError, match="is dense"):
        SPARSE.save(tmp_path / "m.vec")
