"""Memory: how much there is, and arrays that kernels read quickly."""

import functools
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from vsmcore._errors import DeviceError, SettingError
from vsmcore._system import system

FLOATS_PER_LINE = 16

_LEAST_BUDGET = 1 << 16
_CONTAINER_LIMITS = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]


@functools.cache
def allowed_memory() -> int:
    """The lesser of the machine's memory and a container's limit, in bytes."""
    limits = [path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.exists()]
    machine = system.physical_memory()
    return min([machine, *(int(limit) for limit in limits if limit.isdigit())])


def require_memory(n_bytes: int, result: str, remedy: str) -> None:
    if n_bytes > (allowed := allowed_memory()):
        sizes = f"{n_bytes / 2**30:,.1f} GB, and the memory is {allowed / 2**30:,.1f} GB"
        raise DeviceError(f"{result} would take {sizes}; {remedy}")


def require_workable_budget(memory: int) -> None:
    """For data that does not fit in `memory`. So small a number has most likely lost its unit."""
    if memory < _LEAST_BUDGET:
        raise SettingError(
            f"memory is {memory:,} bytes, which is too little for this data; "
            "give a unit, as in 500M or 4G"
        )


def stride_for(dim: int) -> int:
    """The floats of a row that is padded to whole cache lines."""
    return -(-dim // FLOATS_PER_LINE) * FLOATS_PER_LINE


def aligned_zeros(xp: Any, shape: tuple[int, ...], dtype: Any = np.float32) -> Any:
    """Starts on a cache line, as a GPU's arrays do anyway, so that no vector spans two."""
    if xp is not np:
        return xp.zeros(shape, dtype)
    memory = np.zeros(math.prod(shape) + 64 // np.dtype(dtype).itemsize, dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + math.prod(shape)].reshape(shape)


def _bytes(size: Any) -> Any:
    if not isinstance(size, str):
        return int(size) if isinstance(size, float) and size.is_integer() else size
    if not (parts := re.fullmatch(r"\s*([\d.]+)\s*([KMGT]?)(I?B)?\s*", size.upper())):
        raise ValueError(size)
    return int(float(parts[1]) * 1024 ** " KMGT".index(parts[2] or " "))


BYTES = (_bytes, "a number of bytes, such as 500M or 4G")
