"""The GPU under measurement, and what it can do at best."""

import functools
import sys
import time
from collections.abc import Callable

import numpy as np

from benchmarks.harness import print_header, print_row
from vsmcore.backend import choose_device


class Card:
    """With --rehearse it is the tests' emulator, for which every size must be tiny."""

    def __init__(self) -> None:
        self.is_emulated = "--rehearse" in sys.argv
        if self.is_emulated:
            from vsmcore_shim import _cuda

            from tests.cuda_shim import fake_cupy

            sys.modules.update({"vsmcore._cuda": _cuda, "cupy": fake_cupy})
        self.device = choose_device("cuda")
        self.xp = self.device.xp

    def size(self, real: int, emulated: int) -> int:
        return emulated if self.is_emulated else real

    def seconds(self, work: Callable[[], object], repeats: int = 1) -> float:
        """The best of three timings of `repeats` calls, after one to warm up."""
        times = []
        for _ in range(self.size(4, 2)):
            start = time.perf_counter()
            for _ in range(self.size(repeats, 1)):
                work()
            self.xp.cuda.get_current_stream().synchronize()
            times.append((time.perf_counter() - start) / self.size(repeats, 1))
        return min(times[1:])

    @functools.cached_property
    def peak_bytes(self) -> float:
        """Read and written in a second, by a copy."""
        array = self.xp.ones(self.size(1 << 28, 1 << 10), np.float32)
        return 2 * array.nbytes / self.seconds(array.copy, 5)

    @functools.cached_property
    def peak_flops(self) -> float:
        """In a float32 matrix product."""
        side = self.size(8192, 64)
        matrix = self.xp.ones((side, side), np.float32)
        return 2 * side**3 / self.seconds(lambda: matrix @ matrix)

    def print_header(self) -> None:
        print(f"Limits: {self.peak_bytes / 1e9:,.0f} GB/s, {self.peak_flops / 1e9:,.0f} GFLOP/s")
        print_header("Kernel", "ms", "MB", "Million operations", "Of the bandwidth", "Of the FLOPs")

    def print_row(self, kernel: str, seconds: float, n_bytes: float, operations: float) -> None:
        """Rows that stay in the L2 cache can take a kernel past 100% of the bandwidth."""
        shares = n_bytes / seconds / self.peak_bytes, operations / seconds / self.peak_flops
        needs = f"{n_bytes / 1e6:,.1f}", f"{operations / 1e6:,.1f}"
        print_row(kernel, f"{seconds * 1e3:.3f}", *needs, *(f"{share:.0%}" for share in shares))
