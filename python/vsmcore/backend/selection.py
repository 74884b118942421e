"""From a device's name, or an array, to the device."""

import functools
import warnings

from vsmcore._errors import DeviceError
from vsmcore._settings import Setting
from vsmcore._system import system
from vsmcore.backend.cores import allowed_cores
from vsmcore.backend.cpu import Cpu
from vsmcore.backend.cuda import Cuda
from vsmcore.backend.cuda_self_test import self_test
from vsmcore.backend.cuda_support import is_cupy_installed, probe
from vsmcore.backend.device import Device

DEVICE_PATTERN = (r"auto|cpu|cuda(:[0-9]+)?", "'auto', 'cpu', 'cuda' or 'cuda:N'")

_DLPACK_CUDA = 2

# In multiply-adds, from estimates that docs/gpu.md explains.
_LEAST_WORK_PER_CORE = 5e10  # What a core does while CuPy and the card start.
_LEAST_STEP_WORK = 5e7  # What the CPU does while one training step's kernels are launched.
_MOST_CORES_COUNTED = 8


def choose_device(
    name: str,
    threads: int | None = None,
    *,
    work: float | None = None,
    step_work: float | None = None,
) -> Device:
    """For "auto", the first GPU if it works and the job is large enough, and else the CPU.

    `work` estimates the multiply-adds of the whole job, and `step_work` those of one step of a
    job that Python drives step by step. None means unknown, which does not rule a GPU out.
    """
    if name != "cpu":  # The check takes a twentieth of the time of a short query.
        Setting(None, "", pattern=DEVICE_PATTERN, name="device", type=str).checked(name)
    if name.startswith("cuda"):
        return gpu(int(name.partition(":")[2] or 0))
    if name == "auto" and _gains_from_gpu(work, step_work, threads):
        return _first_gpu_if_working() or Cpu(threads)
    return Cpu(threads)


def device_of(values: object) -> Device:
    """The GPU that holds an array of CuPy, PyTorch or the like. For all else, the CPU."""
    kind, index = getattr(values, "__dlpack_device__", lambda: (None, None))()
    return gpu(index) if kind == _DLPACK_CUDA else Cpu()


@functools.cache
def gpu(index: int) -> Cuda:
    """That GPU once it has passed the self-test, or a DeviceError."""
    device = Cuda(index)
    self_test(device)
    return device


def gpu_faults() -> list[str]:
    """Why "auto" would not use the first GPU, each with its remedy."""
    if missing := probe().lacks(0):
        return missing
    try:
        gpu(0)
    except DeviceError as error:
        return [str(error)]
    return []


def forget_gpus() -> None:
    gpu.cache_clear()
    _first_gpu_if_working.cache_clear()


# A forked child cannot use the CUDA that its parent started, and must find that out for itself.
system.register_at_fork(after_in_child=forget_gpus)


@functools.cache
def _first_gpu_if_working() -> Cuda | None:
    """Cached, so that a process warns once. Without CuPy, nobody expects a GPU to be used."""
    if not is_cupy_installed():
        return None
    try:
        return gpu(0)
    except DeviceError as error:
        warnings.warn(f"using the CPU: {error}; device='cpu' avoids this warning", stacklevel=3)
        return None


def _gains_from_gpu(work: float | None, step_work: float | None, threads: int | None) -> bool:
    if step_work is not None and step_work < _LEAST_STEP_WORK:
        return False
    cores = min(threads or allowed_cores(), allowed_cores(), _MOST_CORES_COUNTED)
    return work is None or work >= _LEAST_WORK_PER_CORE * cores
