import numpy as np
import pytest

import vsmcore as vsm
from tests.lm.examples import HELD_OUT, TEXT
from tests.ngram.reference import fitted


def lists_from(sentences):
    """Each sentence among two with its words out of order."""
    random, lists, right = np.random.default_rng(0), [], []
    for a, b, c, d in map(str.split, sentences):
        lists.append([f"{a} {c} {b} {d}", f"{b} {a} {c} {d}"])
        right.append(int(random.integers(3)))
        lists[-1].insert(right[-1], f"{a} {b} {c} {d}")
    return lists, right


TRAIN, TEST = lists_from(TEXT), lists_from(HELD_OUT)


def test_word_order_needs_bigrams_or_a_model():
    assert vsm.Reranker(order=1).fit(*TRAIN).score(*TEST) == pytest.approx(1 / 3)
    assert vsm.Reranker(order=2).fit(*TRAIN).predict(TEST[0]) == TEST[1]
    assert vsm.Reranker(order=0).fit(*TRAIN, models=[fitted(TEXT, order=2)]).score(*TEST) == 1


def test_the_weights_are_the_mean_over_all_steps():
    """The first step sets a to 1 and b to -1, and the other three make no mistake."""
    assert vsm.Reranker(order=1, epochs=4).fit([["a", "b"]], [0]).decision_function(
        [["a", "b a b", "c"]]
    )[0].tolist() == [1, -1, 0]
    torn = vsm.Reranker(order=1, epochs=1).fit([["a", "b"]] * 2, [0, 1])
    assert np.abs(torn.decision_function([["a", "b"]])[0]).tolist() == [0.5, 0.5]


def test_a_users_scores_count_at_any_scale(tmp_path):
    random = np.random.default_rng(0)

    def costs(right):
        return [
            np.column_stack([1e6 - 500 * (np.arange(3) == at), random.normal(size=3)])
            for at in right
        ]

    model = vsm.Reranker(order=1).fit(
        *TRAIN, scores=costs(TRAIN[1]), models=[fitted(TEXT, order=1)]
    )
    model.save(tmp_path / "reranker.vsm")
    assert vsm.load(tmp_path / "reranker.vsm").score(*TEST, scores=costs(TEST[1])) == 1
    with pytest.raises(vsm.DataError, match="2 numbers for each sentence"):
        model.predict(TEST[0])


@pytest.mark.parametrize(
    ("lists", "right", "scores", "message"),
    [
        (["a b", "c"], [0, 0], None, "list 1 is not one"),
        ([["a"], []], [0, 0], None, "list 2"),
        ([["a", "b"]], [2], None, "list 1 has no place 2"),
        ([["a", "b"]], ["a"], None, "whole number"),
        ([["a", "b"]], [0], [[1.0]], "for each sentence"),
        ([["a", "b"]], [0], [[1.0, np.nan]], "finite"),
    ],
)
def test_bad_lists(lists, right, scores, message):
    with pytest.raises(vsm.DataError, match=message):
        vsm.Reranker().fit(lists, right, scores=scores)
