import json
import tracemalloc
import zlib

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import vsmcore as vsm
from tests.samples import topic_sentences
from tests.vectors.examples import assert_same, random_vectors
from vsmcore import _storage

KEYS, MATRIX = ["cat", "café"], np.array([[1, 2, 3], [4, 5, 6]], np.float32)
ARRAYS = {
    "vectors": MATRIX,
    "keys.utf8": np.frombuffer("catcafé".encode(), np.uint8),
    "keys.ends": np.array([3, 8], np.int64),
}
METADATA = {
    "vsmcore_format": "1",
    "kind": "vectors",
    "tokenizer": '{"mode":"whitespace","lowercase":false,"split_punctuation":false,"phrases":[]}',
}


@pytest.fixture
def path(tmp_path):
    vsm.Vectors(KEYS, MATRIX).save(tmp_path / "v.vsm")
    return tmp_path / "v.vsm"


def read_with_safetensors(path):
    with safetensors.safe_open(path, "np") as file:
        return file.metadata(), safetensors.numpy.load_file(path)


def test_safetensors_opens_our_file(path):
    metadata, arrays = read_with_safetensors(path)
    assert (
        json.loads(metadata.pop("tokenizer")).items() >= json.loads(METADATA["tokenizer"]).items()
    )
    assert metadata == {"vsmcore_format": "2", "kind": "vectors"}
    assert arrays.pop("checksums").view("<u4").tolist() == [[zlib.crc32(path.read_bytes()[:-4])]]
    np.testing.assert_equal(arrays, ARRAYS)


def test_we_open_the_documented_layout(path):
    safetensors.numpy.save_file(ARRAYS, path, METADATA)
    assert_same(vsm.load(path), KEYS, MATRIX)


def test_strided_and_empty_arrays_are_written_in_order(path, monkeypatch):
    monkeypatch.setattr("vsmcore._files.checksums.BLOCK_BYTES", 16)
    table = np.arange(35, dtype=np.float32).reshape(5, 7)
    arrays = {
        "bytes": np.arange(3, dtype=np.uint8),
        "columns": table[:, :3],
        "transposed": table.T,
        "reversed": np.arange(5, dtype=np.int64)[::-1],
        "empty": np.empty((0, 4), np.int32),
    }
    _storage.write(path, "test", {}, arrays)
    np.testing.assert_equal(_storage.read(path).arrays, arrays)
    theirs = read_with_safetensors(path)[1]
    del theirs["checksums"]
    np.testing.assert_equal(theirs, arrays)


def test_load_returns_what_the_file_holds(tmp_path):
    corpus = vsm.Corpus.from_tokens(topic_sentences(50), lowercase=True)
    model = vsm.Word2Vec(dim=5, epochs=1, threads=1, device="cpu").fit(corpus)
    corpus.save(tmp_path / "corpus.vsm")
    model.save(tmp_path / "model.vsm")
    assert list(vsm.load(tmp_path / "corpus.vsm")) == list(corpus)
    assert vsm.load(tmp_path / "model.vsm").history == model.history

    vectors = vsm.Vectors.load(tmp_path / "model.vsm")
    assert_same(vectors, model.vectors.keys, model.vectors.matrix)
    assert vectors.index("T1W1") == vectors.index("t1w1")
    with pytest.raises(vsm.DataError, match="holds a corpus, which has no vectors"):
        vsm.Vectors.load(tmp_path / "corpus.vsm")


def test_the_matrix_is_mapped_and_search_does_not_copy_it(path):
    random_vectors(8, dim=2).save(path)
    vectors = vsm.load(path)
    old = vectors.matrix.tobytes()
    with open(path, "r+b") as file:
        file.seek(path.read_bytes().index(old))
        file.write(np.float32(42).tobytes())
    assert vectors["k0"][0] == 42

    vsm.Vectors(range(16_000), np.ones((16_000, 1000), np.float32)).save(path)
    tracemalloc.start()
    try:
        found = vsm.load(path).nearest(5, 1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert found[0][1] == pytest.approx(1, abs=1e-4)
    assert peak < path.stat().st_size / 2
    path.unlink()


def test_saving_over_a_mapped_file_spares_its_readers(path):
    vectors = vsm.load(path)
    vectors.subset(["café"]).save(path)
    assert_same(vectors, KEYS, MATRIX)
    assert_same(vsm.load(path), ["café"], MATRIX[1:])


def test_every_shortened_file_is_refused(path):
    whole = path.read_bytes()
    for size in range(1, len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(vsm.DataError, match=r"v\.vsm is damaged or cut short"):
            vsm.load(path)


@pytest.mark.parametrize("byte", [b"\0", b"9", b"-", b"\xff"])
def test_a_changed_header_byte_in_version_1_is_an_error_or_harmless(path, byte):
    safetensors.numpy.save_file(ARRAYS, path, METADATA)
    whole = path.read_bytes()
    for at in range(8 + int.from_bytes(whole[:8], "little")):
        path.write_bytes(whole[:at] + byte + whole[at + 1 :])
        try:
            assert_same(vsm.load(path), KEYS, MATRIX)
        except vsm.DataError as error:
            assert str(error).startswith(str(path))  # noqa: PT017


def test_arrays_that_overlap_are_refused(path):
    safetensors.numpy.save_file(ARRAYS, path, METADATA)
    whole = path.read_bytes()
    end = 8 + int.from_bytes(whole[:8], "little")
    header = json.loads(whole[8:end])
    header["vectors"]["data_offsets"] = [0, MATRIX.nbytes]
    text = json.dumps(header, separators=(",", ":")).encode().ljust(end - 8)
    path.write_bytes(whole[:8] + text + whole[end:])
    with pytest.raises(vsm.DataError, match="damaged or cut short"):
        vsm.load(path)


@pytest.mark.parametrize(
    ("arrays", "metadata", "message"),
    [
        ({}, {"vsmcore_format": "3"}, "format version 3; upgrade vsmcore"),
        ({"new": np.ones(1, np.float16)}, {"vsmcore_format": "3"}, "format version 3"),
        ({}, {"vsmcore_format": "2"}, "damaged or cut short"),
        ({}, {"kind": "future"}, "'future'; upgrade vsmcore"),
        ({}, {"vsmcore_format": "0"}, "not saved by vsmcore"),
        ({}, {"tokenizer": '{"lowercase":3}'}, "damaged: its tokenizer record"),
        ({"vectors": MATRIX[:1]}, {}, "damaged: its vectors array has the wrong shape"),
        ({"vectors": MATRIX.astype(np.int32)}, {}, "damaged: its vectors array .* wrong type"),
        ({"keys.ends": np.array([9, 8], np.int64)}, {}, "damaged: its keys overlap"),
        ({"keys.ends": np.array([7, 8], np.int64)}, {}, "damaged: a key is not UTF-8"),
    ],
)
def test_wrong_contents_are_named(path, arrays, metadata, message):
    safetensors.numpy.save_file(ARRAYS | arrays, path, METADATA | metadata)
    with pytest.raises(vsm.DataError, match=message):
        vsm.load(path).nearest("cat")
