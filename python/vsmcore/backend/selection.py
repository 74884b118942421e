"""From a device's name to the device."""

from vsmcore._errors import DeviceError
from vsmcore.backend.cpu import Cpu
from vsmcore.backend.device import Device

DEVICE_PATTERN = (r"auto|cpu|cuda(:[0-9]+)?", "'auto', 'cpu', 'cuda' or 'cuda:N'")


def choose_device(name: str, threads: int | None = None) -> Device:
    if name.startswith("cuda"):
        raise DeviceError("this build of vsmcore has no CUDA kernels; use device='cpu'")
    return Cpu(threads)
