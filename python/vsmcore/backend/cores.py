"""How many cores the process may really use."""

import functools
import math
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path, PurePosixPath
from typing import Any

MOST_THREADS = 1024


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


def blas_threads(threads: int | None) -> AbstractContextManager[object]:
    """Limits NumPy's matrix products, which do not know of a container's quota."""
    return _thread_pools().limit(limits=threads or allowed_cores(), user_api="blas")  # type: ignore[no-any-return]


@functools.cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
