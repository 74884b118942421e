import numpy as np
import pytest
from scipy.stats import ortho_group

import vsmcore as vsm
from tests.vectors.examples import random_vectors

BEFORE = random_vectors(200)
TURNED = BEFORE.matrix @ ortho_group.rvs(8, random_state=0)


def test_a_turned_space_is_turned_back():
    after = vsm.Vectors(BEFORE.keys[::-1], TURNED[::-1]).add(["new"], np.ones((1, 8)))
    np.testing.assert_allclose(after.aligned(BEFORE)[BEFORE.keys], BEFORE.matrix, atol=1e-4)


def test_only_anchors_decide_the_turn():
    after = vsm.Vectors(BEFORE.keys, np.vstack([TURNED[:20], -TURNED[20:]]))
    aligned = after.aligned(BEFORE, anchors=BEFORE.keys[:20])
    np.testing.assert_allclose(aligned.matrix[20:], -BEFORE.matrix[20:], atol=1e-4)


def test_the_words_that_moved_come_first():
    matrix = TURNED.copy()
    matrix[5], matrix[150] = -matrix[5], matrix[0]
    after = vsm.Vectors(BEFORE.keys, matrix)
    (first, far), (second, _), (_, still) = BEFORE.most_moved(after, 3)
    assert (first, second) == ("k5", "k150")
    assert (far, still) == pytest.approx((2, 0), abs=0.01)
    assert "k150" not in dict(BEFORE.most_moved(after, 200, among=100))


def test_spaces_that_cannot_be_aligned():
    with pytest.raises(vsm.DataError, match="dimensions differ"):
        BEFORE.aligned(random_vectors(5, 3))
    with pytest.raises(vsm.DataError, match="no key in common"):
        BEFORE.aligned(vsm.Vectors(["x"], np.ones((1, 8))))
