import pickle

import numpy as np
import pytest

import vsmcore as vsm
from tests.vectors.examples import assert_same, random_vectors
from vsmcore.backend.cuda import Cuda
from vsmcore.cli import main


@pytest.fixture
def host():
    return random_vectors(300)


@pytest.fixture
def vectors(gpu, host, monkeypatch):
    monkeypatch.setattr(Cuda, "block_floats", 32 * 110)
    return host.to(gpu.name)


@pytest.mark.parametrize(
    "ask",
    [
        lambda vectors: vectors.nearest("k7", 400),
        lambda vectors: vectors.nearest(["k1", "k2", "k299"], among=200)[2],
        lambda vectors: vectors.nearest(vectors["k7"]),
        lambda vectors: vectors.nearest(vectors[["k7", "k8"]])[1],
        lambda vectors: vectors.nearest(np.arange(8.0)),
        lambda vectors: vectors.analogy("k1", "k2", "k3"),
        lambda vectors: vectors.analogy("k1", "k2", "k3", method="mul"),
        lambda vectors: [("", vectors.similarity("k1", "k2"))],
        lambda vectors: vectors.subset(["k9", "k3", "k5"]).nearest("k3"),
        lambda vectors: vectors.add(["new"], [[1] * 8]).nearest("new"),
    ],
)
def test_answers_are_the_cpus(host, vectors, ask):
    found, expected = dict(ask(vectors)), dict(ask(host))
    assert list(found) == list(expected)
    assert found == pytest.approx(expected, rel=1e-4, abs=1e-5)


def test_arrays_go_in_and_out_by_dlpack(gpu, host, vectors):
    assert (vectors.device, vectors.__dlpack_device__()) == (gpu.name, (2, gpu.index))
    with gpu.active():
        matrix = gpu.xp.from_dlpack(vectors)
        transposed = gpu.xp.asarray(np.asfortranarray(host.matrix, np.float64))
    for source in (matrix, transposed, vectors):
        again = vsm.Vectors(host.keys, source)
        assert again.device == gpu.name
        assert_same(again.to("cpu"), host.keys, host.matrix)
    assert host.nearest(vectors["k7"]) == host.nearest(host["k7"])
    np.testing.assert_array_equal(exported := np.from_dlpack(host), host.matrix)
    can_share = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
    assert np.shares_memory(exported, host.matrix) == can_share


def test_nan_is_refused_on_the_gpu_too(gpu):
    with gpu.active():
        matrix = gpu.xp.asarray(np.array([[1.0], [np.nan]]))
    with pytest.raises(vsm.DataError, match="'b' holds NaN"):
        vsm.Vectors(["a", "b"], matrix)


def test_copies_that_leave_the_process_are_on_the_cpu(host, vectors, tmp_path):
    vectors.save(tmp_path / "vectors.vsm")
    for copy in (vsm.load(tmp_path / "vectors.vsm"), pickle.loads(pickle.dumps(vectors))):
        assert_same(copy, host.keys, host.matrix)


def test_evaluation_from_the_command_line(gpu, host, tmp_path, monkeypatch, capsys):
    right = host.analogy("k1", "k2", "k3", 1)[0][0]
    host.save(tmp_path / "vectors.vec")
    (tmp_path / "test.txt").write_text(f"k1 k2 k3 {right}\nk1 k2 k3 k1\n")
    searches, top_k = [], gpu.kernels.top_k
    monkeypatch.setattr(gpu.kernels, "top_k", lambda *given: searches.append(top_k(*given)))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        main(["evaluate", "vectors.vec", "test.txt", "--device", gpu.name])
    assert "0.500" in capsys.readouterr().out
    assert searches
