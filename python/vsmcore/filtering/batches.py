"""What the formats of shards have in common."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from vsmcore._errors import did_you_mean, quoted
from vsmcore.filtering.scorers import FieldTypes, Scores

BATCH_BYTES = 1 << 20

Problems = dict[int, str]  # Why each bad record cannot be used, by its row in the batch.
OnRead = Callable[[int], object]


class Batch(Protocol):
    """Consecutive records of a shard. A shard has at least one batch, which may be empty."""

    @staticmethod
    def read_all(path: str, encoding: str, on_read: OnRead) -> Iterator["Batch"]:
        """The batches of a shard. `on_read` is told how many of its stored bytes each took."""

    def values_of(self, fields: Sequence[str]) -> tuple[list[list[Any]], Problems]:
        """For each field, its value in each record. Those of a bad record mean nothing."""

    def place_of(self, row: int) -> str:
        """For a message: "line 7"."""

    def select(self, rows: list[int], scores: Scores, types: FieldTypes, target: str) -> Any:
        """These records with their scores, ready for the writer of `target`."""

    @staticmethod
    def writer(target: str) -> AbstractContextManager[Callable[[Any], object]]:
        """It takes what `select` gives. The file appears once the block has ended with no error."""


def no_such_field(field: str, names: Sequence[str]) -> str:
    found = f"; it has {quoted(', '.join(names), 200)}"
    return f"there is no field {field!r}{did_you_mean(field, names) or found}"
