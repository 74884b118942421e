"""What a stretch of code asks of the emulated GPU: launches, host waits, warps and work.

    with counted() as counts:
        ...
    print(counts)

A launch is a kernel of ours, a memset, a copy, a cuBLAS call or an operation of CuPy. Views and
`empty` are free. A wait is anything that stops the host until the card has caught up.

Work is the number of basic blocks that a kernel's threads execute, which is the same on every run
of one build. cuBLAS and CuPy choose their own grids, so their launches have neither warps nor work.
That makes the shares of our kernels larger than on a card, never smaller.
"""

import collections
import contextlib
import dataclasses
import os
import re
import traceback

SMALL_CARD = 2  # Multiprocessors. Tests stay quick with the small grids that fill it.
H100 = 132

_active = []


@dataclasses.dataclass(frozen=True)
class Launch:
    name: str  # For a kernel of ours, the type of its first argument.
    caller: str
    address: int = 0  # Of a kernel of ours. Several may have one name.
    warps: int = 0
    work: int = 0
    most_work_of_a_warp: int = 0


@dataclasses.dataclass(frozen=True)
class Wait:
    name: str
    caller: str


@dataclasses.dataclass
class Counts:
    launches: list[Launch] = dataclasses.field(default_factory=list)
    waits: list[Wait] = dataclasses.field(default_factory=list)

    @property
    def work(self):
        return sum(launch.work for launch in self.launches)

    def fewest_warps(self, share=0.05):
        """The least n for which one kernel does `share` of the work in launches of n warps or less.

        So a kernel that runs once for each time step is judged by all its launches together.
        """
        enough = share * self.work
        work_by_kernel = collections.Counter()
        for launch in sorted(self.launches, key=lambda launch: launch.warps):
            work_by_kernel[launch.address] += launch.work
            if launch.work and work_by_kernel[launch.address] >= enough:
                return launch.warps
        return None

    def __str__(self):
        """Busy warps are a launch's work over that of its busiest warp."""
        lines = [
            f"{len(self.launches)} launches, {len(self.waits)} waits",
            f"{'Times':>5} {'Warps':>7} {'Busy':>7} {'Work':>6}",
        ]
        groups = collections.defaultdict(list)
        for launch in self.launches:
            groups[launch.name, launch.caller, launch.address, launch.warps].append(launch)
        for (name, caller, _, warps), launches in groups.items():
            figures = ""
            if work := sum(launch.work for launch in launches):
                busy = work // sum(launch.most_work_of_a_warp for launch in launches)
                figures = f"{warps:>7} {busy:>7} {work / self.work:>6.1%}"
            lines.append(f"{len(launches):>5} {figures:22} {name}, from {caller}")
        for wait, times in collections.Counter(self.waits).items():
            lines.append(f"{times:>5} {'':22} WAIT in {wait.name}, from {wait.caller}")
        return "\n".join(lines)


@contextlib.contextmanager
def counted():
    """Inside, the card reports an H100's multiprocessors, for the kernels that size grids by it."""
    counts = Counts()
    _active.append(counts)
    try:
        yield counts
    finally:
        _active.pop()


def n_multiprocessors():
    return H100 if _active else SMALL_CARD


def note_launch(name, *figures):
    for counts in _active:
        counts.launches.append(Launch(name, _caller(), *figures))


def note_kernel(first_argument, *figures):
    note_launch(re.sub(r"(\w+|\(anonymous namespace\))::", "", first_argument), *figures)


def note_wait(name):
    for counts in _active:
        counts.waits.append(Wait(name, _caller()))


def _caller():
    """The innermost line that is neither the emulator's nor the backend's."""
    for frame, line in traceback.walk_stack(None):
        module = frame.f_globals.get("__name__", "")
        is_emulator = module.startswith("tests.cuda_shim") and ".test_" not in module
        if not (is_emulator or module.startswith("vsmcore.backend")):
            return f"{os.path.basename(frame.f_code.co_filename)}:{line}"
    return "native code"
