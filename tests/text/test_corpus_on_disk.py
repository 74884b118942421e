import mmap
import tempfile
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vsmcore
from vsmcore import Corpus, DataError, FileError, Vectors, _storage
from vsmcore.text import spool


def is_mapped(array):
    while isinstance(array, np.ndarray | memoryview):
        array = array.obj if isinstance(array, memoryview) else array.base
    return isinstance(array, mmap.mmap)


def sentences_of(tokens):
    return st.lists(st.lists(tokens, max_size=6), max_size=6).filter(any)


@given(
    sentences=sentences_of(st.text(max_size=20)) | sentences_of(st.integers(-(2**63), 2**63 - 1)),
    max_vocabulary=st.none() | st.integers(1, 5),
)
def test_round_trip(tmp_path_factory, sentences, max_vocabulary):
    path = tmp_path_factory.getbasetemp() / "round-trip.vsm"
    corpus = Corpus.from_tokens(sentences, max_vocabulary=max_vocabulary)
    corpus.save(path)
    loaded = Corpus.load(path)
    assert list(loaded) == sentences
    assert loaded.vocabulary.keys == corpus.vocabulary.keys
    assert loaded.vocabulary.counts.tolist() == corpus.vocabulary.counts.tolist()


@pytest.mark.parametrize(("name", "mapped"), [("a.vsm", True), ("a.vsm.gz", False)])
def test_reopens_with_its_tokeniser(tmp_path, name, mapped):
    Corpus.from_tokens(["The cat, the"], lowercase=True).save(tmp_path / name)
    corpus = vsmcore.load(tmp_path / name)
    assert is_mapped(corpus.ids) == is_mapped(corpus.offsets) == mapped
    assert corpus.vocabulary.count("THE") == 2
    corpus.save(tmp_path / name)  # Over the file that it is mapped from.
    assert list(corpus) == list(Corpus.load(tmp_path / name)) == [["the", "cat,", "the"]]


def resave(path, **arrays):
    """Saves the corpus "a a b" with some of its arrays replaced."""
    Corpus.from_tokens(["a a b"]).save(path)
    records = {"tokenizer": {}, "vocabulary_size": 2}
    _storage.write(path, "corpus", records, _storage.read(path).arrays | arrays)
    return path


def test_counts_past_32_bits_are_exact(tmp_path):
    stored = _storage.read(resave(tmp_path / "a.vsm", counts=np.array([2**53 + 1, 2**32 + 1])))
    vocabulary = vsmcore.Vocabulary._from_stored(stored)
    assert [vocabulary.count(word) for word in "ab"] == [2**53 + 1, 2**32 + 1]


@pytest.mark.parametrize(
    "arrays",
    [
        {"offsets": np.array([0, 4])},
        {"counts": np.array([1, 2])},
        {"counts": np.array([5, 1])},
        {"ids": np.array([0, 0, 2], np.int32)},
        {"ids": np.array([0, 0, -1], np.int32)},
    ],
)
def test_a_damaged_file(tmp_path, arrays):
    with pytest.raises(DataError, match="damaged"):
        list(Corpus.load(resave(tmp_path / "a.vsm", **arrays)))


@pytest.mark.parametrize("context", ["window", "document", "pattern"])
@pytest.mark.parametrize("stray", [2, -1, -7])
def test_counting_refuses_an_id_out_of_range(tmp_path, context, stray):
    corpus = Corpus.load(resave(tmp_path / "a.vsm", ids=np.array([0, 0, stray], np.int32)))
    with pytest.raises(DataError, match="damaged"):
        vsmcore.CountModel(context=context, min_count=1, dim=1).fit(corpus)


def test_another_kind_of_file(write):
    Vectors(["a"], [[1.0]]).save("a.vsm")
    with pytest.raises(DataError, match="holds 'vectors', not 'corpus'"):
        Corpus.load("a.vsm")
    with pytest.raises(DataError, match=r"not a \.vsm file"):
        Corpus.load(write("a.txt", "plain text"))


@pytest.mark.parametrize(
    "make",
    [
        lambda write: Corpus.from_text(write("a.txt", "B a a\n" * 500), lowercase=True),
        lambda _: Corpus.from_tokens([["b", "a", "a"]] * 500),
        lambda _: Corpus.from_ids([[7, 9, 9]] * 500),
    ],
)
def test_a_large_corpus_moves_to_disk(write, monkeypatch, make):
    assert not is_mapped(make(write).ids)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 1000)
    monkeypatch.setattr("vsmcore._files.reading.BLOCK_BYTES", 100)
    corpus = make(write)
    assert is_mapped(corpus.ids)
    assert corpus.ids.tolist() == [1, 0, 0] * 500
    assert corpus.offsets.tolist() == list(range(0, 1501, 3))


def test_nowhere_to_spool(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 10)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(FileError, match="TMPDIR"):
        Corpus.from_tokens(["a b c d e f"])


def test_one_endless_line_takes_bounded_memory(write, monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 1 << 16)
    monkeypatch.setattr("vsmcore._files.reading.BLOCK_BYTES", 1 << 16)
    path = write("a.txt", "one two two " * 999_999 + "one two two")
    tracemalloc.start()
    try:
        corpus = Corpus.from_text(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert corpus.offsets.tolist() == [0, 3_000_000]
    assert corpus.vocabulary.counts.tolist() == [2_000_000, 1_000_000]
    assert peak < path.stat().st_size / 4
