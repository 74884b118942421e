"""A confusion matrix: a row for each true label, and a column for each predicted one."""

import collections
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

MOST_DENSE_LABELS = 500

Confusion = Sequence[list[int]]


@dataclass(frozen=True)
class SparseConfusion(Confusion):
    """Stores the cells that are not 0, and builds a row when it is asked for."""

    rows: list[dict[int, int]]

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> list[int]: ...

    @overload
    def __getitem__(self, index: slice) -> list[list[int]]: ...

    def __getitem__(self, index: int | slice) -> list[int] | list[list[int]]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        counts = [0] * len(self)
        for column, count in self.rows[index].items():
            counts[column] = count
        return counts


class Cell(NamedTuple):
    label: int
    predicted: int
    n_texts: int


def confusion_of(
    targets: NDArray[np.integer], predicted: NDArray[np.integer], n_labels: int
) -> Confusion:
    """Plain lists, unless there are more than MOST_DENSE_LABELS."""
    matrix = SparseConfusion([{} for _ in range(n_labels)])
    pairs = collections.Counter(zip(targets.tolist(), predicted.tolist(), strict=True))
    for (row, column), count in pairs.items():
        matrix.rows[row][column] = count
    return list(matrix) if n_labels <= MOST_DENSE_LABELS else matrix


def mistakes_in(matrix: Confusion) -> list[Cell]:
    """The cells off the diagonal that are not 0, largest first."""
    if isinstance(matrix, SparseConfusion):
        rows = matrix.rows
    else:
        rows = [dict(enumerate(counts)) for counts in matrix]
    cells = [
        Cell(row, column, count)
        for row, counts in enumerate(rows)
        for column, count in counts.items()
        if count and row != column
    ]
    return sorted(cells, key=lambda cell: (-cell.n_texts, cell.label, cell.predicted))
