"""The lines of a file or a pipe, each handed over as soon as it has arrived."""

import collections
import io
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from vsmcore import _files
from vsmcore._decoding import decode_blocks, whole_lines
from vsmcore._files import PathLike

Item = TypeVar("Item")

BATCH_SIZE = 4096
HEAD_SIZE = 20


def table_lines_in(block: str) -> Iterable[str]:
    """As the csv module wants them: ended by LF, CRLF or CR, with the ending kept."""
    return io.StringIO(block, newline="")


def plain_lines_in(block: str) -> list[str]:
    """Without their endings. CR alone ends a line only in a file that has no LF."""
    lines = block.split("\n" if "\n" in block else "\r")
    if len(lines) > 1 and not lines[-1]:
        lines.pop()
    return lines


def _without_byte_order_marks(block: str) -> str:
    """Files that have been joined bring theirs to the starts of lines."""
    return block.removeprefix("\ufeff").replace("\n\ufeff", "\n")


class Lines:
    """The file is read once, so each iterator goes on from where the last one stopped."""

    def __init__(
        self,
        path: PathLike,
        encoding: str,
        split: Callable[[str], Iterable[str]] = table_lines_in,
        on_read: Callable[[int], object] | None = None,
    ) -> None:
        self.name = _files.display_name(path)
        blocks = decode_blocks(_files.read_blocks(path, on_read, eager=True), path, encoding)
        self._blocks = map(split, filter(None, map(_without_byte_order_marks, whole_lines(blocks))))
        self._unread: collections.deque[str] = collections.deque()

    def __iter__(self) -> Iterator[str]:
        while self._unread or self._read_block():
            yield self._unread.popleft()

    def put_back(self, lines: list[str]) -> None:
        self._unread.extendleft(reversed(lines))

    def head(self, wait_for_text: bool = True) -> list[str]:
        """The next few lines that have arrived and are not blank. They stay unread."""
        if not self._unread:
            self._read_block()
        while wait_for_text and not any(map(str.strip, self._unread)) and self._read_block():
            pass
        return list(itertools.islice(filter(str.strip, self._unread), HEAD_SIZE))

    def batches(self, items: Iterable[Item]) -> Iterator[list[Item]]:
        """Groups items that are made from these lines. None is held back to wait for a pipe."""
        batch: list[Item] = []
        for item in items:
            batch.append(item)
            would_wait = len(self._unread) < HEAD_SIZE and not any(map(str.strip, self._unread))
            if would_wait or len(batch) == BATCH_SIZE:
                yield batch
                batch = []
        if batch:
            yield batch

    def as_arrived(self) -> Iterator[list[str]]:
        """The lines themselves in batches, with no work for each."""
        while self._unread or self._read_block():
            arrived = list(self._unread)
            self._unread.clear()
            for start in range(0, len(arrived), BATCH_SIZE):
                yield arrived[start : start + BATCH_SIZE]

    def _read_block(self) -> bool:
        block = next(self._blocks, None)
        self._unread.extend(block or ())
        return block is not None
