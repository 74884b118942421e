import numpy as np
import pytest
from gensim.models.phrases import Phrases

import vsmcore as vsm

NAMES = ["new york", "new york times", "los angeles", "ice cream"]


@pytest.fixture(scope="module")
def sentences():
    random, words = np.random.default_rng(0), [*NAMES, "new", "ice", *map(str, range(60))]
    return [" ".join(random.choice(words, random.integers(12))).split() for _ in range(1500)]


@pytest.mark.parametrize(("threshold", "min_count"), [(0.5, 5), (0.02, 12), (-1, 1)])
def test_it_joins_what_gensim_joins(sentences, threshold, min_count):
    theirs = Phrases(sentences, min_count, threshold, scoring="npmi")
    ours = vsm.Corpus.from_tokens(sentences).with_phrases(threshold=threshold, min_count=min_count)
    assert list(ours) == list(theirs[sentences])
    assert set(ours.phrases) == set(theirs.export_phrases())
    assert np.bincount(ours.ids).tolist() == ours.vocabulary.counts.tolist()


def test_a_second_pass_joins_longer_phrases(sentences):
    corpus = vsm.Corpus.from_tokens(sentences).with_phrases(passes=2)
    assert set(corpus.phrases) == {name.replace(" ", "_") for name in [*NAMES, "york times"]}


def test_saved_models_join_the_same_phrases(sentences, tmp_path):
    corpus = vsm.Corpus.from_tokens(sentences, lowercase=True).with_phrases(passes=2)
    vsm.Word2Vec(dim=8, epochs=1).fit(corpus).save(tmp_path / "w.vsm")
    vectors = vsm.load(tmp_path / "w.vsm").vectors
    assert vectors.index("New York Times") == vectors.index("new_york_times")
    lm = vsm.NgramLM(order=2, smoothing="witten-bell").fit(corpus)
    lm.save(tmp_path / "lm.vsm")
    joined, apart = vsm.load(tmp_path / "lm.vsm").score(["1 ice_cream", "1 ice cream"])
    assert joined == apart == lm.score("1 ice_cream")
    with pytest.warns(UserWarning, match="will not join phrases"):
        lm.save(tmp_path / "lm.arpa")


def test_text_with_no_phrases_and_integers():
    assert list(vsm.Corpus.from_tokens(["a b", "", "c"]).with_phrases()) == [["a", "b"], [], ["c"]]
    with pytest.raises(vsm.SettingError, match="integers"):
        vsm.Corpus.from_ids([1, 2]).with_phrases()
