"""Small tables, and search by brute force in float64."""

import numpy as np

from vsmcore import Vectors


def random_vectors(count, dim=8, seed=0):
    """Keys `k0`, `k1` and so on. Lengths vary, so a dot product does not pass for a cosine."""
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(count, dim)) * random.uniform(0.1, 10, size=(count, 1))
    return Vectors([f"k{row}" for row in range(count)], matrix)


def unit(matrix):
    matrix = np.asarray(matrix, np.float64)
    return matrix / np.linalg.norm(matrix, axis=-1, keepdims=True)


def assert_best(found, vectors, scores, k, without=()):
    """`found` is the `k` best by `scores`, which has one for each of the first rows."""
    ranked = [row for row in np.argsort(-scores, kind="stable") if row not in without][:k]
    assert [key for key, _ in found] == [vectors.keys[row] for row in ranked]
    np.testing.assert_allclose([score for _, score in found], scores[ranked], rtol=1e-4, atol=1e-6)


def assert_same(vectors, keys, matrix):
    """Bit for bit, so that the sign of zero counts."""
    assert vectors.keys == list(keys)
    assert vectors.matrix.dtype == np.float32
    np.testing.assert_array_equal(
        vectors.matrix.view(np.uint32), np.asarray(matrix, np.float32).view(np.uint32), strict=True
    )
