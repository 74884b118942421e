"""From a device's name, or an array, to the device."""

import contextlib
import functools

from vsmcore._errors import DeviceError
from vsmcore._settings import Setting
from vsmcore.backend.cores import allowed_cores
from vsmcore.backend.cpu import Cpu
from vsmcore.backend.cuda import Cuda
from vsmcore.backend.cuda_support import optional_module
from vsmcore.backend.device import Device

DEVICE_PATTERN = (r"auto|cpu|cuda(:[0-9]+)?", "'auto', 'cpu', 'cuda' or 'cuda:N'")

_DLPACK_CUDA = 2

# In multiply-adds, from estimates that docs/gpu.md explains.
_LEAST_WORK_PER_CORE = 5e10  # What a core does while CuPy and the card start.
_LEAST_STEP_WORK = 5e7  # What the CPU does while one training step's kernels are launched.
_MOST_CORES_COUNTED = 8

gpu = functools.cache(Cuda)  # Probing takes milliseconds.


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
    Setting(None, "", pattern=DEVICE_PATTERN, name="device", type=str).checked(name)
    if name.startswith("cuda"):
        return gpu(int(name.partition(":")[2] or 0))
    # Asking the driver starts it, which a process that will stay on the CPU can do without.
    if name == "auto" and _gains_from_gpu(work, step_work, threads) and optional_module("cupy"):
        with contextlib.suppress(DeviceError):
            return gpu(0)
    return Cpu(threads)


def device_of(values: object) -> Device:
    """The GPU that holds an array of CuPy, PyTorch or the like. For all else, the CPU."""
    kind, index = getattr(values, "__dlpack_device__", lambda: (None, None))()
    return gpu(index) if kind == _DLPACK_CUDA else Cpu()


def _gains_from_gpu(work: float | None, step_work: float | None, threads: int | None) -> bool:
    if step_work is not None and step_work < _LEAST_STEP_WORK:
        return False
    cores = min(threads or allowed_cores(), allowed_cores(), _MOST_CORES_COUNTED)
    return work is None or work >= _LEAST_WORK_PER_CORE * cores
