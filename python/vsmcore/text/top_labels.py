"""A classifier's likeliest labels for some texts, in flat arrays."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from vsmcore._ragged import Ragged, ranges
from vsmcore.text.labels import NO_CLASS

Item = TypeVar("Item")


class TopLabels(NamedTuple):
    numbers: Ragged  # Of each text's classes, best first.
    probabilities: NDArray[np.floating]  # One for each of `numbers.ids`.

    @classmethod
    def of_matrices(
        cls, numbers: NDArray[np.integer], probabilities: NDArray[np.floating]
    ) -> "TopLabels":
        """Each has a row for each text. A short row of `numbers` is filled up with NO_CLASS."""
        is_found = numbers != NO_CLASS
        found = Ragged.from_lengths(numbers[is_found].astype(np.int32), is_found.sum(axis=1))
        return cls(found, probabilities[is_found])

    @classmethod
    def of_probabilities(
        cls, probabilities: NDArray[np.floating], k: int, threshold: float
    ) -> "TopLabels":
        """From a row for each text and a column for each class."""
        if k > 1 and threshold > 0:
            k = min(k, int((probabilities >= threshold).sum(axis=1).max(initial=1)))
        columns = _highest_columns(probabilities, k)
        highest = np.take_along_axis(probabilities, columns, axis=1)
        return cls.of_matrices(np.where(highest >= threshold, columns, NO_CLASS), highest)

    @classmethod
    def concatenate(cls, parts: Iterable["TopLabels"]) -> "TopLabels":
        listed = list(parts)
        probabilities = np.concatenate([part.probabilities for part in listed] or [np.zeros(0)])
        return cls(Ragged.concatenate(part.numbers for part in listed), probabilities)

    def take(self, rows: NDArray[np.integer]) -> "TopLabels":
        """Those of the texts with these indices, in this order."""
        places = ranges(self.numbers.offsets[rows], self.numbers.lengths[rows])
        return TopLabels(self.numbers.take(rows), self.probabilities[places])

    def labels_among(self, labels: Sequence[Item]) -> list[Item]:
        """One for each of `probabilities`, given one for each class."""
        return [labels[number] for number in self.numbers.ids.tolist()]

    def split(self, items: list[Any]) -> list[list[Any]]:
        """A list for each text, given an item for each of `probabilities`."""
        offsets = self.numbers.offsets.tolist()
        return [items[start:end] for start, end in itertools.pairwise(offsets)]

    def are_among(self, targets: Ragged) -> NDArray[np.bool_]:
        """For each of `probabilities`, whether its class is in its text's row of `targets`."""
        return np.isin(self.numbers.with_row_numbers(), targets.with_row_numbers())


def _highest_columns(values: NDArray[np.floating], k: int) -> NDArray[np.intp]:
    """The columns of each row's `k` highest values, best first, in time linear in the columns."""
    if k == 1:
        return values.argmax(axis=1)[:, None]  # type: ignore[no-any-return]
    columns = np.sort(np.argpartition(-values, k - 1, axis=1)[:, :k])
    order = np.argsort(-np.take_along_axis(values, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)
