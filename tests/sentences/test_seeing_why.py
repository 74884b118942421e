import numpy as np
import pytest

import vsmcore as vsm
from tests.sentences.examples import reviews, weights_of


def test_top_ngrams_are_those_of_a_search_by_hand():
    texts, labels = reviews(2000)
    model = vsm.DCNN(filters="full", widths=2, maps=3, epochs=1).fit(texts, labels)
    taps = weights_of(model)["layer0.filters"].reshape(-1, 2, 3)
    vectors = {word: model.vectors[word] for word in model.vocabulary} | {"": np.zeros(len(taps))}
    padded = (["", *text.split(), ""] for text in texts)
    pairs = {(words[at], words[at + 1]) for words in padded for at in range(len(words) - 1)}
    found = model.top_ngrams(texts, k=4)
    assert list(found) == [(0, 0), (1, 0), (2, 0)]
    for (number, _), ngrams in found.items():
        values = {
            (a, b): vectors[b] @ taps[:, 0, number] + vectors[a] @ taps[:, 1, number]
            for a, b in pairs
        }
        best = sorted(pairs, key=values.get, reverse=True)[:4]
        assert ngrams == [(" ".join(p).strip(), pytest.approx(values[p], abs=1e-5)) for p in best]


def test_each_node_has_the_prediction_of_its_own_phrase():
    model = vsm.RecursiveNet(epochs=30).fit(*reviews(1000))
    tree = model.predict_tree("was not good")
    assert tree.label == "neg"
    assert str(tree.children[1].children[1]) == "(pos good)"
    assert tree.children[1].label == model.predict("not good") == "neg"
