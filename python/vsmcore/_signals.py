"""Ctrl-C and SIGTERM during training. Python handles signals in the main thread only."""

import contextlib
import functools
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType

INTERRUPTS = (KeyboardInterrupt, SystemExit)

_Handler = Callable[[int, FrameType | None], object]


class _Deferral(threading.local):
    waiting: list[Callable[[], object]] | None = None  # A list while interrupts are deferred.


_deferral = _Deferral()


@contextlib.contextmanager
def handling_interrupts() -> Iterator[None]:
    """Lets `interrupts_deferred` work, and makes SIGTERM raise SystemExit unless it is handled."""
    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                before = signal.getsignal(number)
                handler = _exit if (number, before) == (signal.SIGTERM, signal.SIG_DFL) else before
                if callable(handler):
                    restore.callback(signal.signal, number, before)
                    signal.signal(number, functools.partial(_now_or_later, handler))
        yield


@contextlib.contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Holds interrupts back until the block ends, so that weights and counters stay in step."""
    outer = _deferral.waiting
    waiting = _deferral.waiting = []
    try:
        yield
    finally:
        _deferral.waiting = outer
    for handle in waiting:
        handle()


def _now_or_later(handler: _Handler, number: int, frame: FrameType | None) -> None:
    if _deferral.waiting is None:
        handler(number, frame)
    else:
        _deferral.waiting.append(functools.partial(_now_or_later, handler, number, frame))


def _exit(number: int, frame: FrameType | None) -> None:
    sys.exit(128 + number)  # What a shell reports for a process that the signal ended.
