"""What long work shows while it runs, and how it is stopped."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any


class Progress:
    """A bar with speed and time left, on standard error. `show=None` means on a terminal only."""

    def __init__(
        self, label: str, total: int | None, unit: str, show: bool | None, done: int = 0
    ) -> None:
        self._bar: Any = None
        if show or (show is None and sys.stderr is not None and sys.stderr.isatty()):
            from tqdm import tqdm

            self._bar = tqdm(
                desc=label, total=total, initial=done, unit=unit, unit_scale=True, leave=False
            )

    def advance(self, amount: int, note: str = "") -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(amount)

    def clear(self) -> None:
        """Frees the line for other output. The next advance draws the bar again."""
        if self._bar is not None:
            self._bar.clear()

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


@contextlib.contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Holds Ctrl-C back until the block ends, so that weights and position stay in step."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[Any] = []
    signal.signal(signal.SIGINT, lambda *arguments: held.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if held:
        handler(*held[0])
