"""How many threads to run: one rule for the kernels and for NumPy's BLAS."""

import contextlib
import functools
import math
import os
import threading
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from vsmcore._settings import Settings, setting

MOST_THREADS = 1024

_limiting = threading.Lock()
_limits: list[Any] = []


class ThreadSettings(Settings):
    threads: int | None = setting(
        None, "CPU threads. Default: all that are allowed.", at_least=1, at_most=MOST_THREADS
    )


def thread_count(threads: int | None) -> int:
    """What a `threads` setting stands for."""
    return threads or allowed_cores()


def allowed_cores() -> int:
    """The least of the machine's cores, the affinity mask and a container's CPU quota."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return min(cores, MOST_THREADS, *cgroup_quotas(Path("/")))


def cgroup_quotas(root: Path) -> Iterator[int]:
    """The quota, in cores, of the process's control group and of each group above it."""
    for line in _text_of(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        # Version 1 names its controllers. Version 2 has one tree for all.
        mount = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
        names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        inner = PurePosixPath(group.lstrip("/"))
        for folder in [inner, *inner.parents]:
            fields = " ".join(_text_of(mount / folder / name) for name in names).split()
            if len(fields) == 2 and fields[0].isdigit():
                yield max(1, math.ceil(int(fields[0]) / int(fields[1])))


def _text_of(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


@contextlib.contextmanager
def blas_threads(threads: int | None) -> Iterator[None]:
    """Limits NumPy's matrix products, which do not know of a container's quota.

    The limit is the whole process's, so the first caller sets it and the last one lifts it.
    """
    with _limiting:
        if not _limits:
            # BLAS's threads spin while they wait, so each must have a core.
            count = min(thread_count(threads), allowed_cores())
            _limits.append(_thread_pools().limit(limits=count, user_api="blas"))
        else:
            _limits.append(_limits[0])
    try:
        yield
    finally:
        with _limiting:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()


@functools.cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
