import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ngram.reference import assert_sums_to_one, fitted, texts, zipf_text

TEXT = zipf_text(3000)


@given(texts, st.integers(1, 5), st.floats(1e-5, 0.1))
def test_a_pruned_model_sums_to_one(text, order, threshold):
    assert_sums_to_one(fitted(text, order=order, prune_entropy=threshold), text[:4])


def test_a_target_size_is_met_and_costs_more_as_it_falls():
    whole = fitted(TEXT, order=4)
    models = [whole.converted(max_ngrams=size) for size in (10**6, 4000, 1500, 600)]
    assert models[0].n_ngrams == whole.n_ngrams
    for model in models[1:]:
        assert 0.98 * model.max_ngrams <= sum(model.n_ngrams) <= model.max_ngrams
    perplexities = [model.perplexity(TEXT) for model in models]
    assert perplexities == sorted(perplexities)
    assert fitted(TEXT, order=4, max_ngrams=1500).perplexity(TEXT) == perplexities[2]


def test_the_threshold_is_the_relative_entropy_of_dropping_one_bigram():
    text = [["a", "b"]] * 6 + [["a", "c"]] * 2 + [["b", "c", "b"], ["c"], ["b", "a"]]
    model = fitted(text, order=2, smoothing="witten-bell")
    unigrams = dict(fitted(text, order=1, smoothing="witten-bell").next_words(k=9))
    chance = 9 / 22 * (unigrams["a"] + unigrams["b"] + unigrams["c"])
    before, backed_off = dict(model.next_words("a", k=9)), ["a", "c", "<unk>"]
    weight = sum(map(before.get, backed_off)) / sum(map(unigrams.get, backed_off))
    cost = chance * sum(
        before[w] * math.log(before[w] / (weight * unigrams[w])) for w in backed_off
    )
    kept, dropped = (
        dict(model.converted(prune_entropy=math.expm1(cost * f)).next_words("a", k=9))
        for f in (0.99, 1.01)
    )
    assert kept["c"] == pytest.approx(before["c"])
    assert dropped["c"] / unigrams["c"] == pytest.approx(dropped["a"] / unigrams["a"])
