"""Each count notices the waste that it is there for."""

import numpy as np
import pytest

from tests.cuda_shim import fake_cupy as xp
from tests.cuda_shim.broken_kernels import launch
from tests.cuda_shim.counting import counted
from vsmcore.backend import choose_device, nn_kernels

OPERATIONS = {  # The code, its launches and its waits.
    "empty": (lambda a: xp.empty(9, "f4"), 0, 0),
    "views": (lambda a: (a[1:].T, a.reshape(-1), a[0], a.astype("f4", copy=False)), 0, 0),
    "nothing to do": (lambda a: a[:0] + 1, 0, 0),
    "zeros": (lambda a: xp.zeros(9), 1, 0),
    "arithmetic": (lambda a: 2 * a + 1, 2, 0),
    "in place": (lambda a: a.__iadd__(1), 1, 0),
    "fill": (lambda a: a.fill(0), 1, 0),
    "assignment": (lambda a: a.__setitem__(slice(1), 0), 1, 0),
    "a reshape that copies": (lambda a: a.T.reshape(-1), 1, 0),
    "concatenation": (lambda a: xp.concatenate([a, a, a]), 3, 0),
    "upload": (lambda a: xp.asarray(np.ones(3)), 1, 0),
    "upload from pageable memory": (lambda a: a.set(np.ones((4, 4), "f4")), 1, 1),
    "cuBLAS": (lambda a: xp.cublas.gemm("N", "N", a, a.T, xp.empty((4, 4), "f4")), 1, 0),
    "cuBLAS on a slice": (lambda a: xp.cublas.gemm("N", "N", a[:, :2], a[:2], a), 2, 0),
    "download": (lambda a: a.get(), 1, 1),
    "download in the background": (lambda a: a.get(blocking=False), 1, 0),
    "float": (lambda a: float(a.sum()), 2, 1),
    "truth": (lambda a: bool(a.all()), 2, 1),
    "flatnonzero": (xp.flatnonzero, 1, 1),
    "reading by a mask": (lambda a: a[a > 0], 2, 1),
    "writing by a mask": (lambda a: a.__setitem__((a[:, 0] > 0, 1), 0), 2, 1),
    "stream": (lambda a: xp.cuda.get_current_stream().synchronize(), 0, 1),
    "event": (lambda a: xp.cuda.get_current_stream().record().synchronize(), 0, 1),
    "device": (lambda a: xp.cuda.Device().synchronize(), 0, 1),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_launches_and_waits(name):
    operation, n_launches, n_waits = OPERATIONS[name]
    array = xp.ones((4, 4), "f4")
    with counted() as counts:
        operation(array)
    array.get()  # Too late to count.
    assert (len(counts.launches), len(counts.waits)) == (n_launches, n_waits), str(counts)


def counts_of(*kernels):
    """Each is a name and a number of blocks, of 2 warps."""
    out = xp.zeros(1, "f4")
    with counted() as counts:
        for name, blocks in kernels:
            assert launch(name, out, blocks) == ""
    return counts


def test_a_kernel_is_named_with_its_caller(shim):
    with counted() as counts:
        nn_kernels.dropout(choose_device("cuda"), xp.empty((9, 4), "f4"), nn_kernels.DropoutMask())
    [only] = counts.launches
    assert only.name == "Dropout"
    assert only.caller.startswith("test_counting.py:")
    assert f"100.0% Dropout, from {only.caller}" in str(counts)


def test_a_memset_is_a_launch():
    assert [one.name for one in counts_of(("memset", 1)).launches] == ["memset"]


def test_work_follows_the_threads_and_not_their_order(monkeypatch):
    works = []
    for seed, blocks in enumerate([3, 3, 30]):
        monkeypatch.setenv("VSMCORE_SHIM_SEED", str(seed))
        works.append(counts_of(("atomic count", blocks)).work)
    assert works[0] == works[1] == works[2] / 10 > 0


def test_a_narrow_kernel_is_noticed_once_it_does_much_of_the_work():
    wide = ("atomic count", 500)
    assert counts_of(wide, ("plain count of lanes", 1)).fewest_warps() == 1000
    assert counts_of(wide, ("serial walk", 1)).fewest_warps() == 2
    assert counts_of(wide, *[("plain count of lanes", 5)] * 50).fewest_warps() == 10


def test_idle_warps_are_not_busy():
    [even, uneven] = counts_of(("atomic count", 50), ("serial walk", 50)).launches
    assert even.warps == uneven.warps == 100
    assert even.work / even.most_work_of_a_warp == 100
    assert uneven.work / uneven.most_work_of_a_warp < 2


def test_the_card_is_large_only_while_counting(shim):
    small = shim.resident_word2vec_warps(False, False, False, 100, 0)
    with counted():
        assert shim.resident_word2vec_warps(False, False, False, 100, 0) == 66 * small
