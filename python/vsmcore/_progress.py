"""What long work shows while it runs."""

import sys
from typing import Any


class Progress:
    """A bar with speed and time left. `show=None` means only on a terminal or in a notebook."""

    def __init__(
        self, label: str, total: int | None, unit: str, show: bool | None, done: int = 0
    ) -> None:
        self._bar: Any = None
        if show or (show is None and _is_watched()):
            from tqdm import tqdm

            # A notebook shows standard error as if something had gone wrong.
            stream = sys.stdout if _in_notebook() else sys.stderr
            self._bar = tqdm(
                desc=label,
                total=total,
                initial=done,
                unit=unit,
                unit_scale=True,
                leave=False,
                file=stream,
            )

    def advance(self, amount: int, note: str = "") -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(amount)

    def reach(self, done: int) -> None:
        if self._bar is not None:
            self._bar.update(done - self._bar.n)

    def clear(self) -> None:
        """Frees the line for other output. The next advance draws the bar again."""
        if self._bar is not None:
            self._bar.clear()

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


def _is_watched() -> bool:
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    return is_terminal or _in_notebook()


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
