import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import vsmcore as vsm
from tests.backend.word2vec_problems import make_problem
from vsmcore._cpu import simd_levels
from vsmcore.backend import choose_device
from vsmcore.backend.cores import cgroup_quotas
from vsmcore.backend.cpu import simd_level
from vsmcore.backend.word2vec_job import Weights


def test_the_widest_level_is_the_default(monkeypatch):
    monkeypatch.delenv("VSMCORE_SIMD", raising=False)
    assert simd_level() == simd_levels()[-1]
    monkeypatch.setenv("VSMCORE_SIMD", "BASELINE")
    assert simd_level() == "baseline"
    monkeypatch.setenv("VSMCORE_SIMD", "mmx")
    with pytest.raises(vsm.DeviceError, match="'mmx', but this processor runs baseline"):
        simd_level()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no affinity masks")
def test_cores_follow_the_affinity_mask():
    script = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "from vsmcore.backend import allowed_cores; print(allowed_cores())"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b"1\n"


@pytest.mark.parametrize(
    ("groups", "files", "quotas"),
    [
        ("0::/", {"cpu.max": "max 100000"}, []),
        ("0::/", {"cpu.max": "150000 100000"}, [2]),
        ("0::/pod/job", {"pod/job/cpu.max": "max 100000", "pod/cpu.max": "1000 100000"}, [1]),
        ("3:cpu,cpuacct:/a", {"cpu/cpu.cfs_quota_us": "400", "cpu/cpu.cfs_period_us": "100"}, [4]),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, []),
    ],
)
def test_container_quotas(tmp_path, groups, files, quotas):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert list(cgroup_quotas(tmp_path)) == quotas


def test_threads_train_every_stretch_once():
    problem = make_problem([50] * 40, cuts=range(30, 2000, 30), learning_rate=1e-12)
    _, *alone = problem.run_on(choose_device("cpu", threads=1))
    _, *together = problem.run_on(choose_device("cpu", threads=5))
    assert together == pytest.approx(alone)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda table: table.astype(np.float64), "must have type"),
        (np.asfortranarray, "must be contiguous"),
        (lambda table: table[1:], "has the wrong shape"),
        (np.ndarray.tolist, "is not an array on this device"),
    ],
)
def test_a_kernel_refuses_an_array_that_it_would_misread(spoil, complaint):
    problem = make_problem()
    problem.weights = replace(problem.weights, output=spoil(problem.weights.output))
    with pytest.raises(ValueError, match=f"output {complaint}"):
        problem.run_on(choose_device("cpu"))


def test_rows_past_two_to_the_31_floats(tmp_path):
    """The tables are sparse files, of which a few pages are touched."""
    n_words, dim = 2**21 + 8, 1024
    small = make_problem(n_words=8, dim=dim, loss="hs", sample=0)
    first = n_words - 8
    tables = [np.memmap(tmp_path / name, np.float32, "w+", shape=(n_words, dim)) for name in "io"]
    tables[0][first:], tables[1][first:] = small.weights.input, small.weights.output
    spec = replace(
        small.spec,
        keep=np.full(n_words, 2**32 - 1, np.uint32),
        path_offsets=np.pad(small.spec.path_offsets, (first, 0)),
        path_steps=small.spec.path_steps + np.uint32(2 * first),
    )
    text = replace(small.text, ids=small.text.ids + np.int32(first))
    device = choose_device("cpu", threads=1)
    list(device.word2vec(spec, Weights(*tables), len(text.ids)).train([(text, small.stretches)]))
    expected = small.run_on(device)[0]
    np.testing.assert_array_equal(tables[0][first:], expected.input)
    np.testing.assert_array_equal(tables[1][first:], expected.output)
