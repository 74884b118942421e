import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vsmcore as vsm
from tests.lm.examples import HELD_OUT, TEXT, tiny
from tests.ngram.reference import assert_sums_to_one, fitted, texts

PETS, WILD = (
    fitted(["the cat sat", "a cat ran"], order=2),
    fitted(["the fox ran", "a wolf ran"], order=3),
)


def test_a_word_that_a_model_lacks_gets_a_share_of_its_unknown_word():
    mixture = vsm.MixtureLM([PETS, WILD], [1, 3])
    pets, wild = (dict(model.next_words("the", k=20)) for model in (PETS, WILD))
    mixed = dict(mixture.next_words("the", k=20))
    assert mixed["ran"] == pytest.approx(pets["ran"] / 4 + wild["ran"] * 3 / 4)
    assert mixed["fox"] == pytest.approx(pets["<unk>"] / 3 / 4 + wild["fox"] * 3 / 4)
    assert mixture.score("the fox", per_token=True)[1] == pytest.approx(math.log(mixed["fox"]))
    assert mixture.generate("the", beams=3) == "the fox ran"


def test_fitted_weights_recover_the_share_of_each_source():
    models = [fitted([[*words] * 500], order=1) for words in ("ab", "cd")]
    mixture = vsm.MixtureLM(models).fit(["a b a c " * 100])
    assert mixture.weights == pytest.approx([0.75, 0.25], abs=0.005)


def test_a_neural_and_an_ngram_model_mix_and_are_saved_together(tmp_path):
    models = [tiny("lstm").fit(TEXT), vsm.MixtureLM([fitted(TEXT[:30], order=2), PETS])]
    mixture = vsm.MixtureLM(models).fit(HELD_OUT)
    assert_sums_to_one(mixture, [["the", "old", "cat"]])
    for weight in np.linspace(0, 1, 5):
        assert (
            mixture.perplexity(HELD_OUT)
            <= vsm.MixtureLM(models, [weight, 1 - weight]).perplexity(HELD_OUT) + 1e-4
        )
    mixture.save(tmp_path / "mixed.vsm")
    for copy in (vsm.load(tmp_path / "mixed.vsm"), pickle.loads(pickle.dumps(mixture))):
        assert copy.score(HELD_OUT) == pytest.approx(mixture.score(HELD_OUT), rel=1e-12)
    with pytest.raises(vsm.SettingError, match="only n-gram models"):
        mixture.save(tmp_path / "mixed.arpa")


@settings(max_examples=40)
@given(texts, texts, st.integers(1, 4), st.integers(1, 4))
def test_a_merged_model_sums_to_one_and_keeps_the_mixtures_ngrams(first, second, m, n):
    mixture = vsm.MixtureLM([fitted(first, order=m), fitted(second, order=n)], [0.3, 0.7])
    merged, seen = mixture.merged(), list(filter(None, first if m >= n else second))
    assert_sums_to_one(merged, first[:2] + second[:2])
    assert merged.score(seen) == pytest.approx(mixture.score(seen), abs=1e-4)


def test_a_mixture_follows_a_model_that_is_fitted_again():
    model = fitted(["a b"], smoothing="witten-bell")
    mixture = vsm.MixtureLM([model])
    assert mixture.score("c d") != model.fit(["c d e"]).score("c d") == mixture.score("c d")


@pytest.mark.parametrize(
    ("models", "weights", "message"),
    [
        ([], None, "at least one"),
        (["a.vsm"], None, "list of language models"),
        ([PETS, WILD], [1], "2 numbers"),
        ([PETS, WILD], [2, -1], "none below 0"),
        ([PETS, fitted(["a b"], characters=True)], None, "do not read text alike"),
    ],
)
def test_what_cannot_be_mixed(models, weights, message):
    with pytest.raises(vsm.SettingError, match=message):
        vsm.MixtureLM(models, weights)
