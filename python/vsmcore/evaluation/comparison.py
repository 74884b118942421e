"""Models side by side, on the items that all of them cover."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from vsmcore import _tables
from vsmcore._errors import DataError, SettingError
from vsmcore.evaluation.result import Tried, shown
from vsmcore.evaluation.statistics import interval_of, resampled
from vsmcore.evaluation.tasks import run_test

HEADINGS = ["model", "score", "95% interval", "difference", "95% interval", "own coverage"]


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One model in a `Comparison`. `difference` is its score less the first model's."""

    score: float
    interval: tuple[float, float]
    difference: float
    difference_interval: tuple[float, float]
    coverage: float


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Scores on the `n_shared` items that every model covers, with the same bootstrap draws."""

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
        return f"{self.name}: {self.metric} on {self.n_shared:,} of {self.n_items:,} items"

    def _rows(self) -> list[list[str]]:
        rows: list[list[str]] = []
        for name, own in self.models.items():
            low, high = own.difference_interval
            gap = [shown(own.difference, "+"), f"{shown(low, '+')}..{shown(high, '+')}"]
            gap[1] += " *" if low > 0 or high < 0 else "  "
            scores = shown(own.score), "..".join(map(shown, own.interval))
            rows.append([name, *scores, *(gap if rows else ["", ""]), f"{own.coverage:.1%}"])
        return rows


def compare(models: Mapping[str, Any], data: Any, **options: Any) -> Comparison:
    """Scores named models on one test. `data` and `options` are as for `evaluate`."""
    if not isinstance(models, Mapping) or len(models) < 2:
        raise SettingError("compare takes two or more models by name, as in {'a': a, 'b': b}")
    return compared({str(name): run_test(one, data, **options) for name, one in models.items()})


def compared(results: Mapping[str, Tried]) -> Comparison:
    (first_name, first), *_ = results.items()
    for name, own in results.items():
        if (own.metric, own.n_items) != (first.metric, first.n_items):
            raise DataError(
                f"{first_name} has {first.metric} on {first.n_items:,} items of {first.name}, and "
                f"{name} has {own.metric} on {own.n_items:,}; they must suit one task, and split "
                "text alike"
            )
    shared = np.logical_and.reduce([own.trials.covered for own in results.values()])
    samples = {}
    for name, own in results.items():
        statistic, n_units = own.trials.on(shared)
        samples[name] = resampled(statistic, np.ones(n_units))
    standings = {
        name: Standing(
            score=float(values[0]),
            interval=interval_of(values),
            difference=float(values[0] - samples[first_name][0]),
            difference_interval=interval_of(values - samples[first_name]),
            coverage=results[name].coverage,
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
