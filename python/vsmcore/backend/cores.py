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
from vsmcore._system import system

MOST_THREADS = 1024


class ThreadSettings(Settings):
    threads: int | None = setting(
        None,
        "Number of CPU threads. Default: all available cores.",
        at_least=1,
        at_most=MOST_THREADS,
    )


def thread_count(threads: int | None) -> int:
    """What a `threads` setting stands for."""
    return threads or allowed_cores()


def useful_threads(threads: int | None) -> int:
    """The same, but at most one a core. It is for work whose result does not depend on them."""
    cores = allowed_cores()
    return min(threads or cores, cores)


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


class _BlasLimit:
    """The limit is the whole process's, so the first user sets it and the last one lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users: list[int] = []  # Threads, by their identifiers.
        self._limiter: Any = None
        system.register_at_fork(
            before=self._lock.acquire,
            after_in_parent=self._lock.release,
            after_in_child=self._forget_other_threads,
        )

    @contextlib.contextmanager
    def held(self, threads: int) -> Iterator[None]:
        pools = _thread_pools()
        user = threading.get_ident()
        with self._lock:
            if not self._users:
                self._limiter = pools.limit(limits=threads, user_api="blas")
            self._users.append(user)
        try:
            yield
        finally:
            with self._lock:
                self._users.remove(user)
                self._lift_if_unused()

    def _forget_other_threads(self) -> None:
        self._lock.release()
        self._users = [user for user in self._users if user == threading.get_ident()]
        self._lift_if_unused()

    def _lift_if_unused(self) -> None:
        if self._limiter and not self._users:
            self._limiter.restore_original_limits()
            self._limiter = None


_blas_limit = _BlasLimit()


def blas_threads(threads: int | None) -> contextlib.AbstractContextManager[None]:
    """Limits NumPy's matrix products, which do not know of a container's quota.

    BLAS's threads spin while they wait, so each must have a core.
    """
    return _blas_limit.held(useful_threads(threads))


@functools.cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
