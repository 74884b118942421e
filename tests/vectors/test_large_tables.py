import pickle

import numpy as np
import pytest

import vsmcore as vsm
from tests.vectors.examples import random_vectors
from vsmcore._files import checksums
from vsmcore.backend import choose_device

EXACT = random_vectors(3000, 16)


@pytest.fixture(scope="module")
def indexed():
    return EXACT.indexed()


def recall(vectors, **options):
    pairs = zip(
        vectors.nearest(EXACT.keys[:100], **options), EXACT.nearest(EXACT.keys[:100]), strict=True
    )
    return np.mean([len(dict(a).keys() & dict(b).keys()) for a, b in pairs]) / 10


def test_float16_halves_the_file_and_answers_alike(tmp_path):
    EXACT.astype("float16").save(tmp_path / "half.vsm")
    half = vsm.load(tmp_path / "half.vsm")
    assert half.matrix.nbytes == EXACT.matrix.nbytes // 2
    assert half["k1"].dtype == np.float32
    assert recall(half) > 0.99
    half.save(tmp_path / "half.vec")
    np.testing.assert_array_equal(vsm.load(tmp_path / "half.vec").matrix, half.matrix)
    assert half.add(["new"], np.ones((1, 16))).matrix.dtype == np.float16


def test_float16_on_a_gpu(gpu):
    found = EXACT.subset(EXACT.keys[:50]).astype("float16")
    assert dict(found.to(gpu.name).nearest("k1")) == pytest.approx(
        dict(found.nearest("k1")), abs=1e-5
    )


def test_float16_refuses_what_it_cannot_hold():
    with pytest.raises(vsm.DataError, match="65,504"):
        vsm.Vectors(["a"], [[1e6]]).astype("float16")
    with pytest.raises(vsm.SettingError, match="float16"):
        EXACT.astype("int8")


def test_the_index_finds_neighbours_with_their_exact_scores(indexed):
    assert recall(indexed) > 0.98
    assert recall(indexed.indexed(effort=1)) < recall(indexed, exact=True) == 1
    for key, score in indexed.nearest("k7"):
        assert score == pytest.approx(EXACT.similarity("k7", key), abs=1e-6)
    assert indexed.nearest(EXACT["k7"], 1)[0][0] == "k7"
    assert indexed.nearest("k7", among=20) == EXACT.nearest("k7", among=20)
    assert len(random_vectors(3).indexed().nearest("k0")) == 2


def test_an_index_built_on_several_threads(monkeypatch):
    monkeypatch.setattr("vsmcore.vectors.graph.allowed_cores", lambda: 4)
    assert recall(EXACT.indexed()) > 0.9  # It differs from run to run.


def test_files_and_pickles_keep_the_index(indexed, tmp_path):
    rough = indexed.indexed(effort=1)
    rough.save(tmp_path / "v.vsm")
    for copy in (vsm.load(tmp_path / "v.vsm"), pickle.loads(pickle.dumps(rough))):
        assert copy.nearest(EXACT.keys[:100]) == rough.nearest(EXACT.keys[:100])


def test_a_damaged_index_is_refused_and_can_be_built_again(indexed, tmp_path, monkeypatch):
    """As in a large file, the damage is in a block that opening does not check."""
    monkeypatch.setattr(checksums, "BLOCK_BYTES", 1024)
    monkeypatch.setattr("vsmcore._storage._BLOCKS_CHECKED_ON_OPENING", 2)
    indexed.save(tmp_path / "v.vsm")
    contents = bytearray((tmp_path / "v.vsm").read_bytes())
    contents[-20_000] ^= 1
    (tmp_path / "damaged.vsm").write_bytes(contents)
    damaged = vsm.load(tmp_path / "damaged.vsm")
    with pytest.raises(vsm.DataError, match="index is damaged"):
        damaged.nearest("k1")
    assert recall(damaged.indexed()) > 0.98


def test_every_finite_half_is_widened_exactly(device):
    halves = np.arange(2**16).astype(np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)]
    with device.active():
        found = device.to_host(device.widened(device.xp.asarray(halves)))
    assert found.tobytes() == halves.astype(np.float32).tobytes()


@pytest.mark.parametrize("dim", [1, 15, 16, 17, 31, 100, 9000])
@pytest.mark.parametrize("n_queries", [1, 2, 3, 4, 7, 600])
def test_dot_products_with_halves(device, dim, n_queries):
    random = np.random.default_rng(0)
    rows = random.normal(size=(7 if dim > 100 else 203, dim)).astype(np.float16)
    queries = random.normal(size=(n_queries, dim)).astype(np.float32)
    with device.active():
        given = device.xp.asarray(queries), device.xp.asarray(rows)
        found = device.to_host(device.dot_products(*given))
    assert found.dtype == np.float32
    expected = queries.astype(np.float64) @ rows.astype(np.float64).T
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * dim**0.5)


def test_dot_products_read_every_finite_half_exactly(device):
    halves = np.arange(2**16).astype(np.uint16).view(np.float16)
    rows = halves[np.isfinite(halves)].reshape(-1, 31)
    with device.active():
        given = device.xp.asarray(np.eye(31, dtype=np.float32)), device.xp.asarray(rows)
        np.testing.assert_array_equal(device.to_host(device.dot_products(*given)), rows.T)


def test_threads_share_the_rows_of_a_float16_search():
    random = np.random.default_rng(0)
    rows = random.normal(size=(20_003, 50)).astype(np.float16)[::-1]
    queries = random.normal(size=(30, 50)).astype(np.float32)
    alone, together = (choose_device("cpu", n).dot_products(queries, rows) for n in (1, 3))
    np.testing.assert_array_equal(together, alone)
    np.testing.assert_allclose(alone, queries @ rows.astype(np.float32).T, atol=1e-4)


@pytest.mark.parametrize("method", ["add", "mul"])
def test_float16_answers_as_its_numbers_do_in_float32(method):
    half = random_vectors(500, 37).astype("float16")
    found, expected = (
        dict(vectors.analogy("k1", "k2", "k3", 10, method=method))
        for vectors in (half, half.astype("float32"))
    )
    assert found == pytest.approx(expected, rel=1e-5)
