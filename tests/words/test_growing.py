import numpy as np
import pytest

import vsmcore as vsm
from tests.samples import topic_purity, topic_sentences

NEW_TEXT = [[word.replace("t3w0", "t3new") for word in one] for one in topic_sentences(600, seed=5)]


def model(**settings):
    return vsm.Word2Vec(**{"dim": 20, "epochs": 3, "threads": 1, "device": "cpu"} | settings)


@pytest.mark.parametrize(
    "settings", [{}, {"loss": "hs"}, {"loss": "nce"}, {"subwords": True}], ids=str
)
def test_a_new_word_joins_its_topic_and_old_ones_stay(topics, settings, tmp_path):
    model(**settings).fit(topics).save(tmp_path / "m.vsm")
    old, grown = vsm.load(tmp_path / "m.vsm"), vsm.load(tmp_path / "m.vsm").update(NEW_TEXT)
    assert set(grown.vocabulary) == {*old.vocabulary, "t3new"}
    in_new_text = sum(one.count("t1w1") for one in NEW_TEXT)
    assert grown.vocabulary.count("t1w1") == old.vocabulary.count("t1w1") + in_new_text
    assert topic_purity(grown.vectors) > 0.95
    # The new text lacks this word, so it is among its topic only if the space stayed in place.
    assert grown.vectors.nearest(old.vectors["t3w0"], 3)[2][0].startswith("t3")


def test_frozen_words_stay_where_they_were(topics):
    fitted = model().fit(topics)
    before = fitted.vectors
    after = fitted.update(NEW_TEXT, frozen=before.keys[1:]).vectors
    np.testing.assert_array_equal(after[before.keys[1:]], before.matrix[1:])
    assert after.nearest("t3new", 1)[0][0].startswith("t3")
    assert not np.array_equal(after[before.keys[0]], before.matrix[0])


@pytest.mark.parametrize("subwords", [None, (3, 4)])
def test_training_starts_from_pretrained_vectors(topics, subwords):
    known = vsm.Vectors(["t0w0", "absent", "t5w5"], np.eye(3, 20))
    fitted = model(learning_rate=1e-9, subwords=subwords).fit(topics, vectors=known)
    np.testing.assert_allclose(fitted.vectors[["t0w0", "t5w5"]], known.matrix[::2], atol=1e-5)


def test_pretrained_vectors_can_be_frozen(topics, device):
    known = vsm.Vectors(["t0w0"], np.eye(1, 20))
    fitted = model(device=device.name, epochs=1).fit(
        list(topics)[:200], vectors=known, frozen=known
    )
    np.testing.assert_array_equal(fitted.vectors["t0w0"], known["t0w0"])


def test_refusals_leave_the_model_whole(topics):
    with pytest.raises(vsm.NotFittedError):
        model().update(NEW_TEXT)
    with pytest.raises(vsm.SettingError, match="give vectors"):
        model().fit(topics, frozen=["t0w0"])
    with pytest.raises(vsm.DataError, match="no word of the vocabulary"):
        model().fit(topics, vectors=vsm.Vectors(["a"], np.ones((1, 20))))
    fitted = model().fit(topics)
    before = fitted.vectors
    with pytest.raises(vsm.UnknownKeyError, match="t0w00"):
        fitted.update(NEW_TEXT, frozen=["t0w00"])
    with pytest.raises(vsm.DataError, match="keys are strings"):
        fitted.update([[1, 2]])
    with pytest.raises(vsm.SettingError, match="keeps its dim"):
        fitted.set_params(dim=5).update(NEW_TEXT)
    assert fitted.vectors is before


def test_a_basket_is_one_window():
    """Only the two ends of a basket tell of each other, and they are far apart."""
    random = np.random.default_rng(0)
    baskets = [
        [100 + 2 * kind + side, *random.integers(50, size=8).tolist(), 200 + kind]
        for kind, side in random.integers([5, 2], size=(4000, 2)).tolist()
    ]

    def twins_found(**settings):
        vectors = model(window=2, sample=0, **settings).fit(baskets).vectors
        return sum(vectors.nearest(key, 1)[0][0] == key ^ 1 for key in range(100, 110))

    assert twins_found(whole_sequence=True) == 10
    assert twins_found() < 6
    with pytest.raises(vsm.DataError, match="sequence 1 has 10,002 tokens"):
        model(whole_sequence=True).fit([[1, 2] * 5001])
