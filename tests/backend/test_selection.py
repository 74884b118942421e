import dataclasses
import multiprocessing
import os
import re
import subprocess
import sys

import numpy as np
import pytest

import vsmcore as vsm
from tests.cuda_shim import fake_cupy
from tests.cuda_shim.streams import CUDARuntimeError
from vsmcore.backend import choose_device, selection
from vsmcore.backend.cpu import Cpu
from vsmcore.backend.cuda import Cuda
from vsmcore.backend.cuda_self_test import self_test
from vsmcore.backend.cuda_support import optional_module
from vsmcore.cli import main


def test_names(shim):
    names = [choose_device(name).name for name in ("auto", "cpu", "cuda", "cuda:1")]
    assert names == ["cuda:0", "cpu", "cuda:0", "cuda:1"]
    with pytest.raises(vsm.DeviceError, match="the last GPU is cuda:1"):
        choose_device("cuda:2")
    with pytest.raises(vsm.SettingError, match="'cuda:N', not 'gpu'"):
        choose_device("gpu")


@pytest.fixture
def tested_shim(shim, monkeypatch):
    monkeypatch.setattr(selection, "self_test", self_test)
    return shim


def assert_auto_falls_back(message):
    """With one warning, and "cuda" gives the same reason."""
    with pytest.warns(UserWarning, match=f"using the CPU: .*{message}") as caught:
        devices = [choose_device("auto", threads=3) for _ in range(2)]
    assert len(caught) == 1
    assert devices == [Cpu(3), Cpu(3)]
    with pytest.raises(vsm.DeviceError, match=message):
        choose_device("cuda")
    assert re.search(message, "; ".join(selection.gpu_faults()))


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def test_a_working_gpu_passes_the_self_test(gpu):
    self_test(gpu)


def test_auto_chooses_a_working_gpu(tested_shim):
    assert choose_device("auto").name == "cuda:0"
    assert selection.gpu_faults() == []


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("versions", lambda: (13000, 0), "no NVIDIA driver"),
        ("versions", lambda: (13000, 12040), r"runs CUDA 12\.4, not 13\.0 .*nvcc 12"),
        ("versions", lambda: (12080, 11080), r"runs CUDA 11\.8, not 12\.8 \(upgrade it\)"),
        (
            "versions",
            lambda: (12080, 12040),
            "CuPy is for CUDA 13.*uninstall cupy-cuda13x, then pip install 'cupy-cuda12x",
        ),
        ("device_names", list, "no GPU is visible"),
        ("device_names", raising(RuntimeError("CUDA: unknown error")), "check nvidia-smi"),
        ("score_rows", raising(RuntimeError("CUDA: no kernel image")), "kernel image.*CUDAARCHS"),
        ("score_rows", raising(RuntimeError("CUDA: out of memory")), "free some of the card"),
        ("spread_rows", lambda *_: None, "neural kernels failed: the result is not the CPU's"),
    ],
)
def test_faults_of_the_driver_and_the_kernels(tested_shim, monkeypatch, name, value, message):
    monkeypatch.setattr(tested_shim, name, value)
    assert_auto_falls_back(message)


@pytest.mark.parametrize(
    ("owner", "name", "value", "message"),
    [
        (fake_cupy, "asarray", raising(CUDARuntimeError("busy")), "copying to it failed: busy"),
        (
            fake_cupy.cublas,
            "gemm",
            raising(ImportError("no libcublas")),
            r"product failed: no libcublas .*'cupy-cuda13x\[ctk\]'",
        ),
        (fake_cupy.ndarray, "__add__", raising(OSError("no libnvrtc")), "no libnvrtc"),
        (fake_cupy.ndarray, "__add__", lambda a, _: a * np.nan, "not the CPU's"),
        (Cuda, "top_k", lambda *_: None, "search kernel failed: the result"),
    ],
)
def test_faults_of_cupy(tested_shim, monkeypatch, owner, name, value, message):
    monkeypatch.setattr(owner, name, value)
    assert_auto_falls_back(message)


@pytest.mark.parametrize("faulty_dim", [8, 132])
def test_a_word2vec_kernel_that_is_one_percent_out(tested_shim, monkeypatch, faulty_dim):
    word2vec = Cuda.word2vec

    def too_fast(gpu, spec, *job):
        if spec.dim == faulty_dim:
            spec = dataclasses.replace(spec, first_rate=1.01 * spec.first_rate)
        return word2vec(gpu, spec, *job)

    monkeypatch.setattr(Cuda, "word2vec", too_fast)
    assert_auto_falls_back("word2vec kernels failed: the result is not the CPU's")


def test_a_build_without_kernels(shim, monkeypatch):
    monkeypatch.setitem(sys.modules, "vsmcore._cuda", None)
    assert_auto_falls_back("no CUDA kernels .*nvcc")


@pytest.mark.parametrize(
    "source", ["raise OSError('=====\\nbroken\\nat length')", "import broken_dependency"]
)
def test_cupy_that_cannot_be_imported(shim, monkeypatch, tmp_path, source):
    (tmp_path / "cupy.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "cupy")
    assert_auto_falls_back(r"cannot be imported: [^=]*broken\S* \(uninstall it")


@pytest.mark.parametrize(("driver", "package"), [(13010, "cuda13x"), (12040, "cuda12x")])
def test_without_cupy_auto_is_quiet_and_cuda_names_the_package(shim, monkeypatch, driver, package):
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setattr(shim, "versions", lambda: (12080, driver))
    assert choose_device("auto").name == "cpu"
    with pytest.raises(vsm.DeviceError, match=rf"CuPy is missing \(pip install 'cupy-{package}"):
        vsm.Word2Vec(device="cuda").fit("never read.txt")


@pytest.mark.parametrize("driver", [12000, 12080, 13000])
def test_a_cuda_12_build_runs_on_both_generations_of_driver(shim, monkeypatch, driver):
    monkeypatch.setattr(shim, "versions", lambda: (12080, driver))
    monkeypatch.setattr(fake_cupy.cuda.driver, "get_build_version", lambda: 12090)
    assert choose_device("auto").name == "cuda:0"


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (fake_cupy.OutOfMemoryError("9 GB"), "cuda:0 is full: 9 GB .*smaller model"),
        (CUDARuntimeError("launch failure"), "cuda:0 failed: launch failure"),
        (RuntimeError("CUDA: illegal address"), "cuda:0 failed: CUDA: illegal address"),
    ],
)
def test_later_failures_are_device_errors(shim, monkeypatch, error, message):
    monkeypatch.setattr(fake_cupy, "asarray", raising(error))
    with pytest.raises(vsm.DeviceError, match=message):
        vsm.Vectors(["a"], [[1.0]]).to("cuda")


def test_other_errors_pass_unchanged(gpu):
    with pytest.raises(KeyError), gpu.active():
        raise KeyError


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ({"work": 1e9}, "cpu"),
        ({"work": 1e13}, "cuda:0"),
        ({"work": 1e13, "step_work": 1e6}, "cpu"),
        ({"work": 1e13, "step_work": 1e9}, "cuda:0"),
    ],
)
def test_only_auto_keeps_small_work_on_the_cpu(shim, size, expected):
    assert choose_device("auto", **size).name == expected
    assert choose_device("cuda", **size).name == "cuda:0"


def test_more_cores_keep_more_work(shim, monkeypatch):
    monkeypatch.setattr(selection, "allowed_cores", lambda: 8)
    assert choose_device("auto", threads=1, work=1e11).name == "cuda:0"
    assert choose_device("auto", work=1e11).name == "cpu"


def test_small_work_does_not_import_cupy(shim, monkeypatch, tmp_path):
    (tmp_path / "cupy.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "cupy")
    assert choose_device("auto", work=1e9).name == "cpu"


@pytest.mark.posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_does_not_inherit_the_choice(shim, monkeypatch):
    assert choose_device("auto").name == "cuda:0"
    monkeypatch.setitem(sys.modules, "cupy", None)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(choose_device("auto").name != "cpu")
    )
    child.start()
    child.join()
    assert child.exitcode == 0


def test_info_shows_all_four(shim, capsys):
    with pytest.raises(SystemExit):
        main(["info"])
    lines = {" ".join(line.split()) for line in capsys.readouterr().out.splitlines()}
    assert lines >= {
        "cuda build 13.0",
        "cupy 0 (emulated)",
        "cupy cuda 13.0",
        "cuda driver 13.0",
        "gpus Emulated GPU, Emulated GPU",
        "cuda lacks none",
    }


def test_info_shows_a_failed_self_test(tested_shim, monkeypatch, capsys):
    monkeypatch.setattr(fake_cupy.cublas, "gemm", raising(ImportError("no libcublas")))
    with pytest.raises(SystemExit):
        main(["info"])
    assert "product failed: no libcublas" in capsys.readouterr().out


@pytest.mark.skipif(not optional_module("vsmcore._cuda"), reason="built without CUDA")
def test_the_real_module_loads_with_no_gpu_in_sight():
    script = "from vsmcore._cuda import *; print(versions()[0] >= 12000, device_names())"
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"True []\n"


def test_importing_vsmcore_loads_nothing_heavy():
    heavy = {"cupy", "vsmcore._cuda", "scipy", "sklearn", "click", "tqdm", "smart_open", "torch"}
    script = f"import sys, vsmcore; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
