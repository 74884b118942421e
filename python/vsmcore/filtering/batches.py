"""What the formats of shards have in common."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from vsmcore.filtering.scorers import FieldTypes, Scores

BATCH_BYTES = 1 << 20
MISSING = object()  # The value of a field that a record does not have.

Problems = dict[int, str]  # Why each bad record cannot be used, by its row in the batch.
OnRead = Callable[[int], object]


class Batch(Protocol):
    """Consecutive records of a shard. A shard has at least one batch, which may be empty."""

    @staticmethod
    def read_all(path: str, encoding: str, on_read: OnRead) -> Iterator["Batch"]:
        """The batches of a shard. `on_read` is told how many of its stored bytes each took."""

    def values_of(self, fields: Sequence[str]) -> tuple[list[list[Any]], Problems]:
        """For each field, its value in each record, and the records that cannot be read."""

    def names_in(self, row: int) -> list[str]:
        """For a message: a record's fields, and those just inside them."""

    def place_of(self, row: int) -> str:
        """For a message: "line 7"."""

    def select(self, rows: list[int], scores: Scores, types: FieldTypes, target: str) -> Any:
        """These records with their scores, ready for the writer of `target`."""

    @staticmethod
    def writer(target: str) -> AbstractContextManager[Callable[[Any], object]]:
        """It takes what `select` gives. The file appears once the block has ended with no error."""


def nested_value(value: Any, field: str) -> Any:
    """That of `a.b` is the `b` inside `a`, unless a key is named `a.b`. Inside a null is a null."""
    while isinstance(value, dict):
        if field in value:
            return value[field]
        outer, has_dot, field = field.partition(".")
        value = value.get(outer, MISSING) if has_dot else MISSING
    return None if value is None else MISSING
