"""What the code that launches a family of kernels needs from a GPU."""

from typing import Any, Protocol

from vsmcore.backend.device import Device


class Gpu(Device, Protocol):
    index: int
    xp: Any  # All of cupy.
    kernels: Any  # The module vsmcore._cuda, which is imported on first use.

    def queue(self) -> tuple[int, int]: ...
    def free_bytes(self) -> int: ...
