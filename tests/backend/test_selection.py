import os
import subprocess
import sys

import pytest

import vsmcore as vsm
from vsmcore.backend import choose_device
from vsmcore.backend.cuda_support import optional_module
from vsmcore.cli import main


def test_names(shim):
    names = [choose_device(name).name for name in ("auto", "cpu", "cuda", "cuda:1")]
    assert names == ["cuda:0", "cpu", "cuda:0", "cuda:1"]
    with pytest.raises(vsm.DeviceError, match="the last GPU is cuda:1"):
        choose_device("cuda:2")
    with pytest.raises(vsm.SettingError, match="'cuda:N', not 'gpu'"):
        choose_device("gpu")


def no_image(*_):
    raise RuntimeError("CUDA: no kernel image is available")


@pytest.mark.parametrize(
    ("target", "name", "value", "message"),
    [
        ("modules", "vsmcore._cuda", None, "no CUDA kernels .*nvcc"),
        ("modules", "cupy", None, r"CuPy is missing \(pip install 'cupy-cuda13x"),
        ("kernels", "versions", lambda: (13000, 0), "no NVIDIA driver"),
        ("kernels", "versions", lambda: (13000, 12040), r"runs CUDA 12\.4, not 13\.0"),
        ("kernels", "device_names", list, "no GPU is visible"),
        ("kernels", "resident_word2vec_warps", no_image, "no kernel image.*CUDAARCHS"),
    ],
)
def test_auto_falls_back_and_cuda_names_what_is_missing(
    shim, monkeypatch, target, name, value, message
):
    monkeypatch.setitem(sys.modules if target == "modules" else vars(shim), name, value)
    assert choose_device("auto").name == "cpu"
    with pytest.raises(vsm.DeviceError, match=message):
        vsm.Word2Vec(device="cuda").fit("never read.txt")


def test_info_shows_all_four(shim, capsys):
    with pytest.raises(SystemExit):
        main(["info"])
    lines = {" ".join(line.split()) for line in capsys.readouterr().out.splitlines()}
    assert lines >= {
        "cuda build 13.0",
        "cupy 0 (emulated)",
        "cuda driver 13.0",
        "gpus Emulated GPU, Emulated GPU",
    }


@pytest.mark.skipif(not optional_module("vsmcore._cuda"), reason="built without CUDA")
def test_the_real_module_loads_with_no_gpu_in_sight():
    script = "from vsmcore._cuda import *; print(versions()[0] >= 12000, device_names())"
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"True []\n"


def test_importing_vsmcore_loads_nothing_heavy():
    heavy = {"cupy", "vsmcore._cuda", "scipy", "sklearn", "click", "tqdm", "smart_open", "torch"}
    script = f"import sys, vsmcore; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"set()\n"
