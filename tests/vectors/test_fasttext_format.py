import gzip
from dataclasses import replace

import fasttext
import numpy as np
import pytest

import vsmcore as vsm
from tests.samples import as_text, topic_sentences
from vsmcore._cpu import simd_levels
from vsmcore.vectors import fasttext as files

UNSEEN = ["t1w11", "été", "日本", "x"]


def labelled_lines(sentences):
    """fastText quantises the output only of 256 labels or more."""
    return [[f"__label__{i % 300}", *one] for i, one in enumerate(sentences * 2)]


def saved(folder, labelled=False, **settings):
    sentences = [[*one, "café", "日本語"] for one in topic_sentences(200)]
    (folder / "text").write_text(as_text(labelled_lines(sentences) if labelled else sentences))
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
    np.testing.assert_array_equal(vsm.Vectors.load(path)["café"], theirs["café"])
    with pytest.raises(vsm.UnknownKeyError):
        vsm.Vectors.load(path)["cafés"]


@pytest.mark.parametrize(
    "quantizing", [None, {}, {"dsub": 3, "qnorm": True, "qout": True, "cutoff": 400}], ids=str
)
def test_every_layout_is_read_written_and_refused_if_cut(tmp_path, load, quantizing):
    theirs, path = saved(tmp_path, labelled=True, minn=2, maxn=3)
    if quantizing is not None:
        theirs.quantize(**quantizing)
        theirs.save_model(str(path))
    contents = path.read_bytes()
    words = [*theirs.words, *UNSEEN[:2]]
    for ours in (vsm.Vectors.load(path), load(gzip.compress(contents), "m.bin.gz")):
        assert ours.keys == theirs.words
        np.testing.assert_allclose(ours[words], [theirs[word] for word in words], atol=1e-6)
    assert files.is_supervised(path)
    files.write(tmp_path / "copy", model := files.read(path))
    assert (tmp_path / "copy").read_bytes() == contents
    assert files.size_of(model) == len(contents)
    for size in (8, 70, 300, len(contents) // 2, len(contents) - 1):
        for name, pack in [("m.bin", bytes), ("m.bin.gz", gzip.compress)]:
            with pytest.raises(vsm.DataError, match="fastText model that is cut short"):
                load(pack(contents[:size]), name)


def test_a_quantised_model_of_word_vectors(tmp_path):
    _, path = saved(tmp_path)
    model = files.read(path)
    files.write(path, replace(model, input=files.QuantizedMatrix.of(model.input, 4, norms=True)))
    theirs = fasttext.load_model(str(path))
    words = [*theirs.words, *UNSEEN]
    np.testing.assert_allclose(vsm.load(path)[words], [theirs[word] for word in words], atol=1e-6)


def test_broken_characters_and_a_trailer_survive(tmp_path):
    _, path = saved(tmp_path)
    model = files.read(path)
    words = ["caf\udce9", *model.dictionary.words[1:]]
    dictionary = replace(model.dictionary, words=words)
    files.write(path, replace(model, dictionary=dictionary, trailer=b"more"))
    assert (files.read(path).dictionary.words, files.read(path).trailer) == (words, b"more")
    assert not files.is_supervised(path)
    assert fasttext.load_model(str(path)).get_words(on_unicode_error="ignore")[0] == "caf"
    assert vsm.Vectors.load(path, encoding="latin-1").keys[0] == "café"
    with pytest.raises(vsm.DataError, match="a word is not utf-8"):
        vsm.Vectors.load(path)


@pytest.mark.parametrize("loss", ["ns", "hs"])
def test_fasttext_opens_word2vec_with_subwords(tmp_path, loss):
    sentences = [[*one, "café", "</s>"] for one in topic_sentences(200)]
    model = vsm.Word2Vec(dim=10, subwords=True, buckets=5000, loss=loss).fit(sentences)
    ours = model.vectors
    model.save(tmp_path / "model.bin")
    ours.save(tmp_path / "vectors.bin", format="fasttext")
    for name in ("model.bin", "vectors.bin"):
        theirs = fasttext.load_model(str(tmp_path / name))
        assert theirs.words == ours.keys
        np.testing.assert_allclose([theirs[word] for word in ours], ours.matrix, atol=1e-5)
        unit = [one / np.linalg.norm(one) for one in (theirs["cafés"], ours["cafés"])]
        np.testing.assert_allclose(*unit, atol=1e-5)
    counts = fasttext.load_model(str(tmp_path / "model.bin")).get_words(include_freq=True)[1]
    assert counts.tolist() == model.vocabulary.counts.tolist()


def test_vectors_without_subwords_are_saved_for_fasttext(tmp_path):
    vectors = vsm.Vectors(["cat", "dog"], [[1, 2], [3, 4]])
    vectors.save(tmp_path / "pets.bin", format="fasttext")
    assert fasttext.load_model(str(tmp_path / "pets.bin"))["dog"].tolist() == [3, 4]


@pytest.mark.parametrize(("part_size", "norms"), [(1, False), (2, False), (4, True), (3, True)])
@pytest.mark.parametrize("level", simd_levels())
def test_the_quantiser_gives_each_part_its_nearest_centroid(monkeypatch, level, part_size, norms):
    monkeypatch.setenv("VSMCORE_SIMD", level)
    matrix = np.random.default_rng(0).normal(size=(700, 7)).astype(np.float32)
    matrix[::5] = 0
    quantized = files.QuantizedMatrix.of(matrix, part_size, norms, threads=2)
    assert not quantized.rows()[::5].any()
    assert np.linalg.norm(quantized.rows() - matrix) < 0.3 * np.linalg.norm(matrix)
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True) + 1e-30 if norms else 1
    centroids = quantized.centroids[: 256 * part_size].reshape(256, -1)
    distances = (((matrix / lengths)[:, None, :part_size] - centroids) ** 2).sum(axis=2)
    np.testing.assert_array_equal(quantized.codes[:, 0], distances.argmin(axis=1))
    alone = files.QuantizedMatrix.of(matrix, part_size, norms, threads=1)
    np.testing.assert_array_equal(alone.rows(), quantized.rows())


def test_our_quantiser_loses_no_more_than_that_of_fasttext(tmp_path):
    theirs, path = saved(tmp_path, labelled=True, minn=2, maxn=3)
    matrix = theirs.get_input_matrix()
    theirs.quantize()
    theirs.save_model(str(path))
    errors = [
        np.linalg.norm(quantized.rows() - matrix)
        for quantized in (files.QuantizedMatrix.of(matrix), files.read(path).input)
    ]
    assert errors[0] <= errors[1]


def test_few_scattered_rows_are_quantised_exactly():
    rows = np.arange(12, dtype=np.float32).reshape(4, 3)
    scattered = files.ScatteredRows(9, np.array([7, 0, 3, 4]), rows)
    dense = files.rows_of(scattered)
    np.testing.assert_array_equal(dense[[7, 0, 3, 4]], rows)
    quantized = files.QuantizedMatrix.of(scattered, norms=True)
    np.testing.assert_allclose(quantized.rows(), dense, atol=1e-5)
