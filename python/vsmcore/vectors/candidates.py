"""Which rows a search may return."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.parallel import slices_of

Rows: TypeAlias = NDArray[np.int64]
Among: TypeAlias = int | Rows  # A count of the first rows, or row numbers in increasing order.
Selection: TypeAlias = slice | Rows


def count_of(among: Among) -> int:
    return len(among) if isinstance(among, np.ndarray) else among


def selected(among: Among, columns: slice) -> Selection:
    """The rows that these columns of a search's scores stand for."""
    return among[columns] if isinstance(among, np.ndarray) else columns


class ScoreBlock(NamedTuple):
    """Some columns of the scores, and the places in that block which may not be chosen."""

    columns: slice
    excluded_columns: Rows  # For every query.
    excluded_cells: tuple[Rows, Rows]  # Queries, and a column for each.


@dataclass(frozen=True)
class Candidates:
    """What each query of a batch may find. Scores have a column for each row of `among`."""

    among: Among
    excluded: Sequence[Rows] | Rows  # An array of rows for each query.
    excluded_for_all: Rows = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def n_queries(self) -> int:
        return len(self.excluded)

    def of_queries(self, queries: Rows) -> "Candidates":
        return replace(self, excluded=[self.excluded[query] for query in queries])

    def excluded_for(self, query: int) -> Rows:
        return np.concatenate([self.excluded[query], self.excluded_for_all])

    def rows_at(self, columns: Rows) -> Rows:
        return self.among[columns] if isinstance(self.among, np.ndarray) else columns

    def columns_of(self, rows: Rows) -> Rows:
        """A row that is not in `among` gets -1."""
        if not isinstance(self.among, np.ndarray):
            return np.where(rows < self.among, rows, -1)
        columns = np.searchsorted(self.among, rows)
        is_present = np.searchsorted(self.among, rows, "right") > columns
        return np.where(is_present, columns, -1)

    def blocks(self, queries: slice, width: int) -> Iterator[ScoreBlock]:
        """All the columns, `width` at a time, for some of the queries."""
        excluded = self.excluded[queries]
        shared = np.sort(self.columns_of(self.excluded_for_all))
        own = self.columns_of(np.concatenate(excluded))
        order = np.argsort(own)
        own = own[order]
        owners = np.arange(len(excluded)).repeat([len(rows) for rows in excluded])[order]
        for columns in slices_of(count_of(self.among), width):
            bounds = columns.start, columns.stop
            in_shared = slice(*shared.searchsorted(bounds))
            in_own = slice(*own.searchsorted(bounds))
            cells = owners[in_own], own[in_own] - columns.start
            yield ScoreBlock(columns, shared[in_shared] - columns.start, cells)
