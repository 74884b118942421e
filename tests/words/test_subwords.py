import numpy as np
import pytest

import vsmcore as vsm
from tests.samples import topic_purity, topic_sentences

STEMS = ["apple", "river", "music", "stone", "cloud", "tiger", "bread", "piano"]


@pytest.fixture(scope="module")
def inflected():
    """A topic's words share a stem."""
    return [[STEMS[int(word[1])] + word[3] for word in one] for one in topic_sentences(1000)]


@pytest.fixture(scope="module")
def model(inflected):
    return vsm.Word2Vec(dim=20, subwords=True, threads=1, device="cpu").fit(inflected)


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
def test_an_unseen_word_lands_among_its_kin(inflected, device, architecture):
    settings = {"dim": 16, "epochs": 2, "device": device.name, "architecture": architecture}
    vectors = vsm.Word2Vec(subwords=(3, 5), threads=1, **settings).fit(inflected[:300]).vectors
    assert topic_purity(vectors) > 0.9
    assert "rivers" not in vectors
    assert {key[:5] for key, _ in vectors.nearest("rivers", 5)} == {"river"}


def test_every_question_takes_unseen_words(model):
    vectors = model.vectors
    both = vectors[["tigers", "tiger3"]]
    cosine = both[0] @ both[1] / np.prod(np.linalg.norm(both, axis=1))
    assert vectors.similarity("tigers", "tiger3") == pytest.approx(cosine, abs=1e-6)
    assert vectors.analogy("apples", "apple1", "stones", 1)[0][0].startswith("stone")
    with pytest.raises(vsm.UnknownKeyError):
        vectors["日本語"]


def test_files_keep_the_subwords(model, tmp_path):
    model.save(tmp_path / "model.vsm")
    model.vectors.save(tmp_path / "vectors.vsm")
    for name in ("model.vsm", "vectors.vsm"):
        loaded = vsm.Vectors.load(tmp_path / name)
        np.testing.assert_array_equal(
            loaded[["clouds", "cloud1"]], model.vectors[["clouds", "cloud1"]]
        )
    np.testing.assert_array_equal(
        vsm.load(tmp_path / "model.vsm").vectors.matrix, model.vectors.matrix
    )


@pytest.mark.parametrize("subwords", [(5, 3), 3, (0, 2), "a,b", (1, 2, 3)])
def test_bad_lengths(subwords):
    with pytest.raises(vsm.SettingError, match="subwords must be"):
        vsm.Word2Vec(subwords=subwords)


def test_integers_have_no_subwords():
    with pytest.raises(vsm.SettingError, match="integers"):
        vsm.Word2Vec(subwords=True, min_count=1).fit([[1, 2, 3]])
