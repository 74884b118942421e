"""The result of an evaluation."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _tables
from vsmcore.evaluation.confusion import Confusion

# Takes a matrix with a row for each bootstrap sample, which says how often each unit was drawn.
# Returns the score of each sample.
Statistic = Callable[[NDArray[Any]], NDArray[Any]]

HEADINGS = ["test", "metric", "score", "95% interval", "coverage", "items", "score on all"]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The result of `evaluate`.

    `score` uses only the covered items, which are those whose words the model knows. It is NaN if
    too few are covered. `interval` is its 95% bootstrap confidence interval. `overall_score` uses
    all items: an uncovered question counts as wrong, and an uncovered pair has a similarity of 0.
    """

    name: str
    task: str
    metric: str
    score: float
    interval: tuple[float, float]
    overall_score: float
    n_items: int
    n_covered: int
    sections: dict[str, "Evaluation"] = field(default_factory=dict, repr=False)
    # A classifier's: a row for each label and a column for each prediction, as in `sections`.
    confusion: Confusion | None = field(default=None, repr=False)
    # A classifier's, and each of its labels': the shares of predictions and labels that match.
    precision: float | None = field(default=None, repr=False)
    recall: float | None = field(default=None, repr=False)

    @property
    def coverage(self) -> float:
        """The fraction of the items that are covered."""
        return self.n_covered / self.n_items if self.n_items else math.nan

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"{self.name}: {self.metric} {self.score:.3f} ({low:.3f} to {high:.3f}) on "
            f"{self.n_covered:,} of {self.n_items:,} items ({self.coverage:.1%}); "
            f"{self.overall_score:.3f} on all"
        )

    def _cells(self) -> list[str]:
        """For a table under HEADINGS."""
        return [
            self.name,
            self.metric,
            shown(self.score),
            "..".join(map(shown, self.interval)),
            f"{self.coverage:.1%}",
            f"{self.n_items:,}",
            shown(self.overall_score),
        ]

    def _repr_html_(self) -> str:
        parts = [part for part in self.sections.values() if part.name != self.name]
        return _tables.as_html(self.task, HEADINGS, (row._cells() for row in [self, *parts]))

    def _fields(self) -> dict[str, Any]:
        return {declared.name: getattr(self, declared.name) for declared in fields(Evaluation)}

    def _without_items(self) -> "Evaluation":
        """A copy that holds no functions, so that it can be pickled and compared."""
        sections = {name: part._without_items() for name, part in self.sections.items()}
        return replace(Evaluation(**self._fields()), sections=sections)


class ItemScores(NamedTuple):
    """How a model did on each item, so that models can be compared on the same ones.

    `statistic_on` takes a mask of covered items. It returns their statistic and the number of
    units that the bootstrap draws from, which depends on the test and the mask, never on the model.
    """

    covered: NDArray[np.bool_]
    statistic_on: Callable[[NDArray[np.bool_]], tuple[Statistic, int]]


@dataclass(frozen=True, kw_only=True)
class ItemizedEvaluation(Evaluation):
    item_scores: ItemScores


def shown(value: float, sign: str = "") -> str:
    return "-" if math.isnan(value) else f"{value:{sign}.3f}"
