import gzip
import io
import os
import pickle
import re
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import vsmcore as vsm
from tests.vectors.examples import assert_same, random_vectors

NAMES = {"vsm": "v.vsm", "text": "v.vec", "glove": "v.txt", "binary": "v.bin"}

words = st.text(st.characters(codec="utf-8", exclude_characters=" \t\n\v\f\r\0"), min_size=1)
any_keys = st.one_of(
    st.lists(st.text(st.characters()), unique=True, max_size=6),
    st.lists(st.integers(-(2**63), 2**63 - 1), unique=True, max_size=6),
)


@st.composite
def tables(draw, keys):
    keys = draw(keys)
    finite = st.floats(width=32, allow_nan=False, allow_infinity=False)
    return keys, draw(arrays(np.float32, (len(keys), draw(st.integers(1, 5))), elements=finite))


@pytest.mark.parametrize("format", NAMES)
@settings(max_examples=60)
@given(data=st.data())
def test_round_trip(tmp_path_factory, format, data):
    word_lists = st.lists(words, unique=True, min_size=format == "glove", max_size=6)
    keys, matrix = data.draw(tables(any_keys if format == "vsm" else word_lists))
    path = tmp_path_factory.getbasetemp() / NAMES[format]
    vsm.Vectors(keys, matrix).save(path, format=format)
    # Only the option tells a header from a GloVe row such as "2 1".
    assert_same(vsm.Vectors.load(path, format="glove" if format == "glove" else None), keys, matrix)


@pytest.mark.parametrize("compression", ["", ".gz", ".bz2", ".xz", ".zst"])
@pytest.mark.parametrize("format", NAMES)
def test_files_of_many_blocks(tmp_path, monkeypatch, format, compression):
    monkeypatch.setattr("vsmcore._files.reading.BLOCK_BYTES", 1001)
    monkeypatch.setattr("vsmcore.vectors.keyed_matrix.BLOCK_BYTES", 1001)
    vectors, path = random_vectors(200), tmp_path / (NAMES[format] + compression)
    vectors.save(path, format=format)
    assert_same(vsm.load(path), vectors.keys, vectors.matrix)
    assert_same(vsm.Vectors.load(path, limit=150), vectors.keys[:150], vectors.matrix[:150])


@pytest.mark.parametrize("format", NAMES)
def test_standard_input(tmp_path, monkeypatch, format):
    vectors = random_vectors(5)
    vectors.save(tmp_path / "v", format=format)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO((tmp_path / "v").read_bytes())))
    assert_same(vsm.Vectors.load("-"), vectors.keys, vectors.matrix)


@pytest.mark.parametrize("format", ["text", "glove", "binary"])
@pytest.mark.parametrize("key", ["new york", "a\nb", "a\tb", "", "\ud800"])
def test_only_the_native_format_keeps_any_key(tmp_path, format, key):
    vectors = vsm.Vectors(["cat", key], np.eye(2))
    with pytest.raises(vsm.DataError, match=re.escape(repr(key)) + r".*\.vsm"):
        vectors.save(tmp_path / "v", format=format)
    assert os.listdir(tmp_path) == []
    vectors.save(tmp_path / "v.vsm")
    assert vsm.load(tmp_path / "v.vsm").keys == ["cat", key]


@pytest.mark.parametrize(("name", "key"), [("v.vsm", 7), ("v.vec", "7"), ("v.bin", "7")])
def test_only_the_native_format_keeps_integer_keys(tmp_path, name, key):
    vsm.Vectors([7, 8], np.eye(2)).save(tmp_path / name)
    assert_same(vsm.Vectors.load(tmp_path / name, limit=1), [key], [[1, 0]])


def test_saving_needs_a_known_suffix_or_a_format(tmp_path):
    with pytest.raises(vsm.SettingError, match=r"\.vsm, \.vec, \.txt, \.bin"):
        random_vectors(2).save(tmp_path / "v.csv")


@pytest.mark.parametrize("name", ["v.bin", "v.txt"])
@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (pickle.dumps({"cat": [1.0]}), "pickle"),
        (pickle.dumps({"cat": [1.0]}, protocol=0), "pickle"),
        (b"<!DOCTYPE html>\n<p>Error 404\n", "web page"),
        (b"<html>\n<head>\n", "web page"),
        (b"mmap lm http://kheafield.com/code format version 5\n\0", "KenLM"),
        (b"\x93NUMPY\x01\0", "NumPy"),
        (struct.pack("<12id3i", 100, 5, 5, 5, 5, 1, 2, 2, 9, 3, 6, 100, 1e-4, 7, 7, 0), "fastText"),
        (b"PK\x03\x04\x14\0", "zip"),
        (gzip.compress(b"cat 1 2\n", mtime=0), "compressed"),
        (b"version https://git-lfs.github.com/spec/v1\nsize 12\n", "LFS"),
        (b"just some prose\n", "no line is a key and numbers"),
    ],
)
def test_other_files_are_refused(load, name, contents, reason):
    with pytest.raises(vsm.DataError, match=f"is not a supported format: .*{reason}"):
        load(contents, name)


def test_nothing_is_unpickled(load, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    with pytest.raises(vsm.DataError, match="pickle"):
        load(pickle.dumps(MakesFolder()), "v.model")
    assert not (tmp_path / "unpickled").exists()
