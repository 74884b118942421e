"""Devices. A model is written once, and its device decides which kernels run."""

from vsmcore.backend.array import Array, ArrayModule
from vsmcore.backend.cores import MOST_THREADS, allowed_cores
from vsmcore.backend.device import Device
from vsmcore.backend.selection import DEVICE_PATTERN, choose_device, device_of

__all__ = [
    "DEVICE_PATTERN",
    "MOST_THREADS",
    "Array",
    "ArrayModule",
    "Device",
    "allowed_cores",
    "choose_device",
    "device_of",
]
