"""From a device's name, or an array, to the device."""

import contextlib
import functools

from vsmcore._errors import DeviceError
from vsmcore._settings import Setting
from vsmcore.backend.cpu import Cpu
from vsmcore.backend.cuda import Cuda
from vsmcore.backend.cuda_support import optional_module
from vsmcore.backend.device import Device

DEVICE_PATTERN = (r"auto|cpu|cuda(:[0-9]+)?", "'auto', 'cpu', 'cuda' or 'cuda:N'")

_DLPACK_CUDA = 2

gpu = functools.cache(Cuda)  # Probing takes milliseconds.


def choose_device(name: str, threads: int | None = None) -> Device:
    """For "auto", the first GPU if it works, and else the CPU."""
    Setting(None, "", pattern=DEVICE_PATTERN, name="device", type=str).checked(name)
    if name.startswith("cuda"):
        return gpu(int(name.partition(":")[2] or 0))
    # Asking the driver starts it, which a process that will stay on the CPU can do without.
    if name == "auto" and optional_module("cupy"):
        with contextlib.suppress(DeviceError):
            return gpu(0)
    return Cpu(threads)


def device_of(values: object) -> Device:
    """The GPU that holds an array of CuPy, PyTorch or the like. For all else, the CPU."""
    kind, index = getattr(values, "__dlpack_device__", lambda: (None, None))()
    return gpu(index) if kind == _DLPACK_CUDA else Cpu()
