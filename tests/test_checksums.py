import gzip
import os
import pickle
import shutil
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import vsmcore as vsm
from tests.samples import topic_sentences
from tests.vectors.examples import assert_same, random_vectors
from vsmcore import _files, _storage
from vsmcore._files import checksums

RELEASED = Path(__file__).parent / "promises" / "0.1"
BLOCK = 1024
MISMATCH = "is damaged: bytes .* do not match their checksum"


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a small file behaves as a large one, of which opening checks only a part."""
    monkeypatch.setattr(checksums, "BLOCK_BYTES", BLOCK)


def damage(path, name):
    """Zeroes some bytes of that array, in a block that opening the file does not sample."""
    whole = bytearray(path.read_bytes())
    array = _storage.read(path).arrays[name]
    start = whole.index(array.tobytes())
    last = len(whole) // BLOCK
    sampled = [last * number // 7 for number in range(8)]
    inside = range(start // BLOCK + 2, (start + array.nbytes) // BLOCK - 1)
    block = next(one for one in inside if all(abs(one - other) > 2 for other in sampled))
    whole[block * BLOCK : block * BLOCK + 256] = bytes(256)
    with _files.write_whole(path) as stream:  # Windows forbids overwriting a mapped file.
        stream.write(whole)


@pytest.fixture
def damaged_vectors(tmp_path, small_blocks):
    random_vectors(500, dim=100).save(path := tmp_path / "v.vsm")
    damage(path, "vectors")
    return path


def test_every_changed_byte_is_found(tmp_path):
    vsm.Vectors(["cat", "dog"], [[1, 2], [3, 4]]).save(path := tmp_path / "v.vsm")
    whole = path.read_bytes()
    for at in range(len(whole)):
        for change in (1, 2, 3):
            path = tmp_path / f"{at}-{change}.vsm"
            path.write_bytes(whole[:at] + bytes([whole[at] ^ change]) + whole[at + 1 :])
            with pytest.raises(vsm.DataError):
                vsm.load(path)


def test_each_block_has_the_crc_of_its_bytes(tmp_path, small_blocks):
    for size in range(9 * BLOCK - 300, 9 * BLOCK + 1, 4):  # The header tips some into a new block.
        _storage.write(path := tmp_path / "a.vsm", "test", {}, {"a": np.arange(size).astype("u1")})
        whole = path.read_bytes()
        count = -(-len(whole) // (BLOCK + 4))
        body = whole[: -4 * count]
        expected = [zlib.crc32(body[at : at + BLOCK]) for at in range(0, len(body), BLOCK)]
        assert np.frombuffer(whole[-4 * count :], "<u4").tolist() == expected
        assert "is intact" in _storage.verify(path)


def test_a_large_file_opens_without_being_read_and_verify_reads_it(damaged_vectors):
    assert len(vsm.load(damaged_vectors)["k499"]) == 100
    with pytest.raises(vsm.DataError, match=MISMATCH):
        _storage.verify(damaged_vectors)


@pytest.mark.parametrize(
    "use",
    [
        lambda vectors: vectors.save("copy.vsm"),
        lambda vectors: vectors.save("copy.vec"),
        lambda vectors: vectors.astype("float16"),
        lambda vectors: vectors.add(["new"], np.ones((1, 100))),
        lambda vectors: vectors.nearest("k0"),
        lambda vectors: vectors.nearest("k0", measure="euclidean"),
        lambda vectors: vectors.analogy("k0", "k1", "k2"),
        pickle.dumps,
    ],
)
def test_whatever_reads_all_the_vectors_checks_them(damaged_vectors, use, monkeypatch):
    monkeypatch.chdir(damaged_vectors.parent)
    vectors = vsm.load(damaged_vectors)
    with pytest.raises(vsm.DataError, match=MISMATCH):
        use(vectors)
    assert os.listdir() == ["v.vsm"]


@pytest.mark.posix
def test_a_file_that_is_not_mapped_is_checked_whole(damaged_vectors, tmp_path):
    whole = damaged_vectors.read_bytes()
    (tmp_path / "v.vsm.gz").write_bytes(gzip.compress(whole))
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[whole], daemon=True).start()
    for source in (tmp_path / "pipe", tmp_path / "v.vsm.gz", f"file://{damaged_vectors}"):
        with pytest.raises(vsm.DataError, match=MISMATCH):
            vsm.Vectors.load(source)


def test_a_model_that_copies_its_weights_checks_them_on_opening(tmp_path, small_blocks):
    model = vsm.NeuralLM(dim=300, epochs=1, device="cpu").fit(topic_sentences(50))
    model.save(path := tmp_path / "m.vsm")
    arrays = _storage.read(path).arrays
    damage(path, max(arrays, key=lambda name: arrays[name].nbytes))
    with pytest.raises(vsm.DataError, match=MISMATCH):
        vsm.load(path)


def test_word2vec_opens_at_once_and_is_checked_before_it_trains_on(tmp_path, small_blocks):
    text = topic_sentences(200)
    vsm.Word2Vec(dim=1000, epochs=1, device="cpu").fit(text).save(path := tmp_path / "m.vsm")
    damage(path, "output")
    model = vsm.load(path)
    with pytest.raises(vsm.DataError, match=MISMATCH):
        model.update(text)


def test_ngrams_are_checked_before_they_are_converted_or_saved(tmp_path, small_blocks):
    model = vsm.NgramLM(order=3, smoothing="witten-bell").fit(topic_sentences(2000))
    model.save(path := tmp_path / "m.vsm")
    damage(path, "ngrams.3.buckets")
    model = vsm.load(path)
    for name in ("copy.vsm", "copy.arpa"):
        with pytest.raises(vsm.DataError, match=MISMATCH):
            model.save(tmp_path / name)


def test_a_view_checks_the_bytes_that_it_spans(damaged_vectors):
    matrix = vsm.load(damaged_vectors).matrix
    for sound in (matrix[:1], matrix[-1:], matrix.copy()):
        _storage.verify_array(sound)
    for view in (matrix[::-1], matrix.T, matrix[:, 0]):
        with pytest.raises(vsm.DataError, match=MISMATCH):
            _storage.verify_array(view)


@pytest.mark.posix
def test_a_pipe_gets_the_same_bytes_as_a_file(tmp_path, small_blocks):
    vectors = random_vectors(100)
    vectors.save(tmp_path / "v.vsm")
    reading, writing = os.pipe()
    vectors.save(f"/dev/fd/{writing}", format="vsm")
    os.close(writing)
    with open(reading, "rb") as pipe:
        assert pipe.read() == (tmp_path / "v.vsm").read_bytes()


def test_an_array_that_changes_during_the_save_still_agrees(tmp_path, small_blocks):
    weights = np.zeros(50 * BLOCK, np.uint8)

    trainer = ThreadPoolExecutor(1)
    trainer.submit(weights.fill, 0).result()

    class Training:
        written = b""

        def write(self, data):
            trainer.submit(weights.fill, len(self.written) // BLOCK).result()
            self.written += bytes(data)

    with trainer:
        checksums.write_with_checksums(stream := Training(), [weights])
    contents = memoryview(stream.written)
    assert len(set(stream.written[: len(weights)])) > 1
    checksums.Checksums("it", contents, 50).check(contents, 0, len(contents))


def test_saving_needs_no_thread(tmp_path, small_blocks, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    (vectors := random_vectors(100)).save(tmp_path / "v.vsm")
    assert_same(vsm.load(tmp_path / "v.vsm"), vectors.keys, vectors.matrix)


def test_saving_at_exit(tmp_path):
    script = "import atexit, numpy, vsmcore; v = vsmcore.Vectors(range(9), numpy.ones((9, 2**18)))"
    script += "; v.save('first.vsm'); atexit.register(v.save, 'v.vsm')"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert "is intact" in _storage.verify(tmp_path / "v.vsm")


def test_version_1(tmp_path):
    path = Path(shutil.copy(RELEASED / "ngram-lm.vsm", tmp_path))
    assert "format version 1, which has no checksums" in _storage.verify(path)
    vsm.load(path).save(tmp_path / "new.vsm")
    assert "is intact" in _storage.verify(tmp_path / "new.vsm")

    whole = path.read_bytes()
    table = _storage.read(path).arrays["ngrams.2.table"].tobytes()
    path.write_bytes(whole.replace(table, bytes(len(table))))
    with pytest.raises(vsm.DataError, match="n-grams do not match their checksum"):
        vsm.load(path)
    path.write_bytes(whole[:-1])
    with pytest.raises(vsm.DataError, match="cut short"):
        _storage.verify(path)
