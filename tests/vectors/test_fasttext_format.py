import gzip

import fasttext
import numpy as np
import pytest

import vsmcore as vsm
from tests.samples import as_text, topic_sentences

UNSEEN = ["t1w11", "été", "日本", "x"]


def saved(folder, labelled=False, **settings):
    sentences = [[*one, "café", "日本語"] for one in topic_sentences(200)]
    (folder / "text").write_text(as_text([["__label__a"] * labelled + one for one in sentences]))
    train = fasttext.train_supervised if labelled else fasttext.train_unsupervised
    # Each of ten threads starts a tenth of the matrix. With fewer, the rest is left unset.
    model = train(str(folder / "text"), dim=10, bucket=1000, thread=11, verbose=0, **settings)
    model.save_model(str(folder / "model.bin"))
    return model, folder / "model.bin"


@pytest.mark.parametrize(
    "settings", [{}, {"minn": 1, "maxn": 2}, {"labelled": True, "minn": 2, "maxn": 4}], ids=str
)
def test_vectors_are_those_of_fasttext(tmp_path, settings):
    theirs, path = saved(tmp_path, **settings)
    ours, words = vsm.Vectors.load(path), [*theirs.words, *UNSEEN]
    assert ours.keys == theirs.words
    np.testing.assert_allclose(ours[words], [theirs[word] for word in words], atol=1e-6)
    head = vsm.Vectors.load(path, limit=5)
    np.testing.assert_array_equal(head[[*words[:5], *UNSEEN]], ours[[*words[:5], *UNSEEN]])
    ours.save(tmp_path / "copy.vsm")
    np.testing.assert_array_equal(vsm.load(tmp_path / "copy.vsm")[words], ours[words])


def test_a_model_without_subwords(tmp_path):
    theirs, path = saved(tmp_path, labelled=True)
    np.testing.assert_array_equal(vsm.load(path)["café"], theirs["café"])
    with pytest.raises(vsm.UnknownKeyError):
        vsm.load(path)["cafés"]


def test_compressed_cut_and_quantised_files(tmp_path, load):
    theirs, path = saved(tmp_path, labelled=True, minn=2, maxn=3)
    contents = path.read_bytes()
    assert load(gzip.compress(contents), "m.bin.gz").keys == theirs.words
    for size in (8, 70, 300, len(contents) // 2):
        with pytest.raises(vsm.DataError, match="fastText model that is cut short"):
            load(contents[:size], "m.bin")
    theirs.quantize()
    theirs.save_model(str(path))
    with pytest.raises(vsm.DataError, match="quantised"):
        vsm.load(path)
