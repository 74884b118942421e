"""The GPU under measurement: its clock, and what it can do at best."""

import functools
import importlib.metadata
import platform
import statistics
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import vsmcore as vsm
from benchmarks.harness import print_header, print_row, processor_name
from vsmcore._cpu import simd_levels
from vsmcore.backend import allowed_cores, choose_device
from vsmcore.backend.cuda_support import probe

_TIMINGS = 5


class Card:
    """In a rehearsal it is the tests' emulator, for which every size must be tiny."""

    def __init__(self, is_emulated: bool) -> None:
        self.is_emulated = is_emulated
        self.device = choose_device("cuda")
        self.xp = self.device.xp
        self.torch_device = "cpu" if is_emulated else "cuda"
        self._last_event = self._recorded_event()
        self._seconds = 0.0

    @classmethod
    def from_command_line(cls) -> "Card":
        is_emulated = "--rehearse" in sys.argv
        if is_emulated:
            from vsmcore_shim import _cuda

            from tests.cuda_shim import fake_cupy

            sys.modules.update({"vsmcore._cuda": _cuda, "cupy": fake_cupy})
        return cls(is_emulated)

    def size(self, real: int, emulated: int) -> int:
        return emulated if self.is_emulated else real

    def clock(self) -> float:
        """Seconds by CUDA events, once the default stream is idle. CuPy and PyTorch both use it."""
        event = self._recorded_event()
        self._seconds += self._seconds_between(self._last_event, event)
        self._last_event = event
        return self._seconds

    def seconds(self, work: Callable[[], object], repeats: int = 1) -> float:
        """The median time of a call. One comes first, untimed, in which CuPy compiles."""
        repeats = self.size(repeats, 1)
        work()
        times = []
        for _ in range(self.size(_TIMINGS, 1)):
            if repeats > 1:
                # The launches queue up behind this product, so Python's share is not timed.
                self._square @ self._square
            start = self._recorded_event()
            for _ in range(repeats):
                work()
            times.append(self._seconds_between(start, self._recorded_event()) / repeats)
        return statistics.median(times)

    def training_speed(self, model: Any, *data: object) -> float:
        """Fits the model, and gives its median words a second after the first epoch."""
        ends: list[float] = []
        model.fit(*data, callbacks=[lambda *_: ends.append(self.clock())])
        epoch: vsm.Epoch = model.history[-1]
        return epoch.words_per_second * epoch.seconds / float(np.median(np.diff(ends)))

    @functools.cached_property
    def peak_bytes(self) -> float:
        """Read and written in a second, by a copy."""
        return 2 * self._square.nbytes / self.seconds(self._square.copy, 10)

    @functools.cached_property
    def peak_flops(self) -> float:
        """In a float32 matrix product."""
        return 2 * len(self._square) ** 3 / self.seconds(lambda: self._square @ self._square)

    @functools.cached_property
    def _square(self) -> Any:
        """Random, since a card multiplies zeros faster, and far larger than its cache."""
        side = self.size(8192, 64)
        return self.device.upload(np.random.default_rng(0).random((side, side), np.float32))

    def _recorded_event(self) -> Any:
        event = self.xp.cuda.Event()
        event.record()
        return event

    def _seconds_between(self, start: Any, end: Any) -> float:
        end.synchronize()
        return self.xp.cuda.get_elapsed_time(start, end) / 1000


def main(card: Card) -> None:
    cuda = probe()
    print_header("Part", "On this machine")
    print_row("GPUs", ", ".join(cuda.devices))
    print_row("A copy", f"{card.peak_bytes / 1e9:,.0f} GB/s, read and written")
    print_row("A float32 product", f"{card.peak_flops / 1e9:,.0f} GFLOP/s")
    print_row("CUDA", f"built with {cuda.build}, and the driver runs {cuda.driver}")
    print_row("CPU", f"{processor_name()}, {allowed_cores()} threads, {simd_levels()[-1]}")
    print_row("Python", platform.python_version())
    print_row("NumPy", np.__version__)
    print_row("CuPy", cuda.cupy)
    print_row("PyTorch", importlib.metadata.version("torch"))


if __name__ == "__main__":
    main(Card.from_command_line())
