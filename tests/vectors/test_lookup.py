import copy
import pickle
import random

import numpy as np
import pytest

import vsmcore as vsm
from tests.vectors.examples import assert_same

KEYS = ["cat", "cart", "Paris", "café"]
MATRIX = [[1, 2], [3, 4], [5, 6], [7, 8]]


@pytest.fixture
def vectors():
    return vsm.Vectors(KEYS, MATRIX)


def test_look_up(vectors):
    assert_same(vectors, KEYS, MATRIX)
    assert (len(vectors), vectors.dim, list(vectors)) == (4, 2, KEYS)
    assert vectors["Paris"].tolist() == [5, 6]
    assert vectors[["café", "cat"]].tolist() == [[7, 8], [1, 2]]
    assert vectors[np.array(["cart"])].tolist() == [[3, 4]]
    assert vectors[[]].shape == (0, 2)
    assert vectors.index("cart") == 1
    assert [key in vectors for key in ("cat", "paris", 0, None, [])] == [True, *[False] * 4]


def test_nothing_a_caller_holds_can_change_the_vectors():
    source = np.array(MATRIX, np.float32)
    vectors = vsm.Vectors(KEYS, source)
    source[0] = vectors["cat"][:] = vectors[["cat"]][:] = 0
    with pytest.raises(ValueError, match="read-only"):
        vectors.matrix[0] = 0
    for change in (lambda keys: keys.sort(), lambda keys: keys.pop(), random.shuffle):
        with pytest.raises(TypeError, match="read-only"):
            change(vectors.keys)
    copy.copy(vectors.keys).clear()
    assert_same(vectors, KEYS, MATRIX)


def test_vectors_can_be_sent_to_another_process(vectors):
    assert_same(pickle.loads(pickle.dumps(vectors)), KEYS, MATRIX)


@pytest.mark.parametrize(
    ("key", "ending"),
    [
        ("cta", "; did you mean 'cat'?"),
        ("catt", "; did you mean 'cat' or 'cart'?"),
        ("Pais", "; did you mean 'Paris'?"),
        ("cafe", "; did you mean 'café'?"),
        ("paris", "; did you mean 'Paris'?"),
        ("CAT", "; did you mean 'cat'?"),
        ("zebra", ""),
        (0, ", whose keys are strings"),
    ],
)
def test_an_unknown_key_suggests_spellings(vectors, key, ending):
    with pytest.raises(vsm.UnknownKeyError) as caught:
        vectors[key]
    assert str(caught.value) == f"{key!r} is not in the vocabulary{ending}"


def test_integer_keys():
    vectors = vsm.Vectors(np.array([100, 200, 2**62]), [[1, 0], [0, 1], [3, 4]])
    assert vectors[np.int32(200)].tolist() == [0, 1]
    assert vectors.nearest(100, 1) == [(2**62, pytest.approx(0.6))]
    assert vectors.nearest([100, 200], 1) == [vectors.nearest(100, 1), vectors.nearest(200, 1)]
    assert vectors.nearest([100.0, 0.0], 1) == [(100, 1)]


@pytest.mark.parametrize("key", [0, 1, -1, True, "100", 100.0])
def test_a_key_is_never_a_position(key):
    vectors = vsm.Vectors([100, 200, 300], np.eye(3))
    assert key not in vectors
    for use in (
        lambda: vectors[key],
        lambda: vectors[[key]],
        lambda: vectors.nearest(key),
        lambda: vectors.similarity(100, key),
        lambda: vectors.analogy(100, 200, key),
        lambda: vectors.subset([key]),
    ):
        with pytest.raises(KeyError):
            use()


@pytest.mark.parametrize(
    ("keys", "matrix", "message"),
    [
        (["a", "a"], [[1], [2]], "'a' occurs more than once"),
        (["a", 1], [[1], [2]], "all strings or all 64-bit integers"),
        ([2**63], [[1]], "64-bit"),
        ("ab", [[1], [2]], "expected a list of keys"),
        (["a", "b"], [[1]], "2 keys need a matrix of 2 rows"),
        (["a", "b"], [1, 2], "need a matrix"),
        (["a"], [[]], "need a matrix"),
        (["a", "b"], [[1], [2, 3]], "equal length"),
        (["a"], [["1"]], "real numbers"),
        (["a"], [[1j]], "real numbers"),
        (["a", "b"], [[1], [np.nan]], "'b' holds NaN"),
        (["a"], [[1e300]], "'a' holds NaN or infinity"),
    ],
)
def test_bad_tables_are_refused(keys, matrix, message):
    with pytest.raises(vsm.Error, match=message):
        vsm.Vectors(keys, matrix)


def test_subset_keeps_the_order_given_and_each_key_once(vectors):
    assert_same(vectors.subset(iter(["café", "cat", "café"])), ["café", "cat"], [[7, 8], [1, 2]])
    assert vectors.subset([]).nearest([1.0, 0.0]) == []


def test_add_gives_new_vectors_that_search_the_new_keys(vectors):
    assert vectors.nearest("cat", 1)[0][0] == "cart"
    more = vectors.add(["kitten"], [[2, 4]])
    assert_same(more, [*KEYS, "kitten"], [*MATRIX, [2, 4]])
    assert more.nearest("cat", 1) == [("kitten", pytest.approx(1))]
    assert "kitten" not in vectors


@pytest.mark.parametrize(
    ("key", "vector", "message"),
    [("cat", [1, 2], "more than once"), ("x", [1], "dimension 1, not 2"), (5, [1, 2], "strings")],
)
def test_add_refuses_what_does_not_fit(vectors, key, vector, message):
    with pytest.raises(vsm.DataError, match=message):
        vectors.add([key], [vector])
