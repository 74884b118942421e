"""Models side by side, on the items that all of them cover."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from vsmcore import _tables
from vsmcore._errors import DataError, SettingError
from vsmcore.evaluation.result import ItemizedEvaluation, shown
from vsmcore.evaluation.statistics import interval_of, resampled
from vsmcore.evaluation.tasks import run_test

HEADINGS = [
    "model",
    "score",
    "95% interval",
    "difference",
    "95% interval",
    "own coverage",
    "score on all",
]


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One model in a `Comparison`. `difference` is its score less the first model's.

    `coverage` and `overall_score` are those of its own `Evaluation`.
    """

    score: float
    interval: tuple[float, float]
    difference: float
    difference_interval: tuple[float, float]
    coverage: float
    overall_score: float


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The result of `compare`: each model's score on the `n_shared` items that all cover.

    All models use the same bootstrap samples, so the intervals of their differences are paired.
    """

    name: str
    task: str
    metric: str
    n_items: int
    n_shared: int
    models: dict[str, Standing]

    def __str__(self) -> str:
        return "\n".join(
            [self._caption(), *_tables.as_lines([HEADINGS, *self._rows()], indent="  ")]
        )

    def _repr_html_(self) -> str:
        return _tables.as_html(self._caption(), HEADINGS, self._rows())

    def _caption(self) -> str:
        caption = f"{self.name}: {self.metric} on {self.n_shared:,} of {self.n_items:,} items"
        if self.metric == "perplexity" and self.n_shared < self.n_items:
            return f"{caption}, leaving out the words that are unknown to any of the models"
        return caption

    def _rows(self) -> list[list[str]]:
        rows: list[list[str]] = []
        for name, standing in self.models.items():
            low, high = standing.difference_interval
            mark = "*" if low > 0 or high < 0 else " "
            difference = [
                shown(standing.difference, "+"),
                f"{shown(low, '+')}..{shown(high, '+')} {mark}",
            ]
            if not rows:  # The others are compared with the first.
                difference = ["", ""]
            score = [shown(standing.score), "..".join(map(shown, standing.interval))]
            own = [f"{standing.coverage:.1%}", shown(standing.overall_score)]
            rows.append([name, *score, *difference, *own])
        return rows


def compare(models: Mapping[str, object], data: Any, **options: Any) -> Comparison:
    """Scores named models on one test. `data` and `options` are as for `evaluate`."""
    if not isinstance(models, Mapping) or len(models) < 2:
        raise SettingError("compare takes two or more models by name, as in {'a': a, 'b': b}")
    results = {str(name): run_test(model, data, **options) for name, model in models.items()}
    return compared(results)


def compared(results: Mapping[str, ItemizedEvaluation]) -> Comparison:
    first_name, first = next(iter(results.items()))
    for name, result in results.items():
        if (result.metric, result.n_items) != (first.metric, first.n_items):
            raise DataError(
                f"{first_name} has {first.metric} on {first.n_items:,} items of {first.name}, and "
                f"{name} has {result.metric} on {result.n_items:,}; they must suit one task, "
                "and split text alike"
            )
    shared = np.logical_and.reduce([result.item_scores.covered for result in results.values()])
    samples = {}
    for name, result in results.items():
        statistic, n_units = result.item_scores.statistic_on(shared)
        samples[name] = resampled(statistic, np.ones(n_units))
    standings = {
        name: Standing(
            score=float(values[0]),
            interval=interval_of(values),
            difference=float(values[0] - samples[first_name][0]),
            difference_interval=interval_of(values - samples[first_name]),
            coverage=results[name].coverage,
            overall_score=results[name].overall_score,
        )
        for name, values in samples.items()
    }
    return Comparison(
        name=first.name,
        task=first.task,
        metric=first.metric,
        n_items=first.n_items,
        n_shared=int(shared.sum()),
        models=standings,
    )
