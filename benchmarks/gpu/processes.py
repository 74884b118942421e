"""Runs a command within a time limit, and ends every process that it started. Linux only."""

import contextlib
import ctypes
import os
import resource
import signal
import subprocess
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

GRACE_SECONDS = 3  # For a process to print its stacks, once the time is up.

_PR_SET_CHILD_SUBREAPER = 36


def run(
    command: Sequence[str], environment: Mapping[str, str], output: BinaryIO, seconds: float
) -> int | None:
    """The exit status, or None if time ran out. The caller must have no other child process."""
    # Orphans then become our children, so even one that has left its session can be found.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    process = subprocess.Popen(
        command,
        env={**environment, "PYTHONFAULTHANDLER": "1", "PYTHONUNBUFFERED": "1"},
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
    )
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        _abort_descendants()
        return None
    finally:
        process.kill()
        _kill_descendants()


def _abort_descendants() -> None:
    """On SIGABRT, Python's faulthandler prints each thread's stack, even from native code.

    Children go first, since a tool such as compute-sanitizer can take its child down with it.
    Each has its own time, so one that ignores the signal does not cost the others their stacks.
    """
    for pid in reversed(_descendants()):
        _send(pid, signal.SIGABRT)
        deadline = time.monotonic() + GRACE_SECONDS
        while pid in _descendants() and time.monotonic() < deadline:
            time.sleep(0.02)


def _kill_descendants() -> None:
    """It repeats because a process may fork meanwhile, and gives up on one stuck in a driver."""
    deadline = time.monotonic() + GRACE_SECONDS
    while (living := _descendants()) and time.monotonic() < deadline:
        for pid in living:
            _send(pid, signal.SIGKILL)
        time.sleep(0.02)
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _send(pid: int, signal_number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal_number)


def _descendants() -> list[int]:
    """The living ones, each after its parent."""
    children = defaultdict(list)
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            status = Path("/proc", entry, "stat").read_bytes()
            state, parent = status.rpartition(b")")[2].split()[:2]
            if state != b"Z":
                children[int(parent)].append(int(entry))
    found = children[os.getpid()]
    for pid in found:
        found.extend(children[pid])
    return found
