"""Running native calls, which release the GIL, on several threads."""

import collections
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DeviceError

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, ahead: int = 1
) -> Iterator[Result]:
    """The results in order. At most `ahead` more than `threads` are under way or waiting."""
    from concurrent.futures import Future, ThreadPoolExecutor

    if threads == 1:
        yield from map(work, items)
        return
    pending: collections.deque[Future[Result]] = collections.deque()
    pool = ThreadPoolExecutor(threads)
    is_abandoned = False
    try:
        for item in items:
            try:
                pending.append(pool.submit(work, item))
            except RuntimeError as error:
                raise DeviceError(
                    f"cannot start {threads:,} threads ({error}); use fewer threads"
                ) from None
            if len(pending) >= threads + ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except GeneratorExit:
        is_abandoned = True
        raise
    finally:
        # The garbage collector closes an abandoned generator in any thread, even one that holds a
        # lock of the threading module. Joining threads there would deadlock.
        pool.shutdown(wait=not is_abandoned)


def do_in_parallel(work: Callable[[Item], object], items: Iterable[Item], threads: int) -> None:
    collections.deque(in_parallel(work, items, threads), maxlen=0)


def slices_of(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def runs_of(offsets: NDArray[Any], size: int) -> Iterator[slice]:
    """Runs of a ragged array's rows, with at most `size` entries and rows unless they have one."""
    first = 0
    while first < len(offsets) - 1:
        ahead = offsets[first : first + size + 1]
        most = ahead.dtype.type(min(int(ahead[0]) + size, int(ahead[-1])))
        end = first + max(1, int(np.searchsorted(ahead, most, "right")) - 1)
        yield slice(first, end)
        first = end
