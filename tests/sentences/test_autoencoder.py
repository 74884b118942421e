import numpy as np
import pytest

import vsmcore as vsm
from tests.sentences.examples import reviews, weights_of

TEXTS, LABELS = reviews(100, negated=0)


@pytest.fixture(scope="module")
def autoencoder():
    return vsm.RecursiveNet(reconstruction=1, trees="greedy", dim=8).fit(TEXTS, validation=TEXTS)


def test_it_learns_from_texts_alone(autoencoder, tmp_path):
    first, *_, last = autoencoder.history
    assert last.validation_loss < 0.5 * first.loss
    autoencoder.save(tmp_path / "model.vsm")
    loaded = vsm.load(tmp_path / "model.vsm")
    assert np.array_equal(loaded.encode(TEXTS), autoencoder.encode(TEXTS))
    with pytest.raises(vsm.SettingError, match="can only encode"):
        loaded.predict(TEXTS)


def test_words_do_not_collapse(autoencoder):
    brief = vsm.RecursiveNet(reconstruction=1, dim=8, epochs=1).fit(TEXTS)
    assert np.array_equal(brief.vectors.matrix, autoencoder.vectors.matrix)


def test_it_can_be_the_start_of_a_classifier(autoencoder):
    model = vsm.RecursiveNet(epochs=1, learning_rate=1e-12)
    model.fit(["good", "bad"], [1, 0], pretrained=autoencoder)
    expected = weights_of(autoencoder)["compose.weights"]
    np.testing.assert_allclose(weights_of(model)["compose.weights"], expected, atol=1e-8)
    np.testing.assert_allclose(model.encode("plot"), autoencoder.vectors["plot"])


def test_unlabelled_texts_count_in_the_reconstruction():
    model = vsm.RecursiveNet(reconstruction=0.2, trees="greedy")
    model.fit(TEXTS, LABELS, unlabelled=["more words here"] * 20)
    assert "here" in model.vocabulary
    assert model.score(TEXTS, LABELS) > 0.95
    with pytest.raises(vsm.SettingError, match="set reconstruction"):
        vsm.RecursiveNet().fit(TEXTS, LABELS, unlabelled=["more"])
