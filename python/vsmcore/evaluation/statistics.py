"""Scores of items, with their coverage and bootstrap intervals."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.parallel import slices_of
from vsmcore.evaluation.result import Evaluation, Statistic, Trials, Tried

_SAMPLES = 1000
_BLOCK = 1 << 20


def resampled(statistic: Statistic, sizes: NDArray[Any]) -> NDArray[np.float64]:
    """The statistic, and then its bootstrap samples. The same `sizes` give the same draws.

    Unit i stands for `sizes[i]` that are alike.
    """
    if not (total := int(sizes.sum())):
        return np.full(1 + _SAMPLES, np.nan)
    random, blocks = np.random.default_rng(0), slices_of(_SAMPLES, 1 + _BLOCK // len(sizes))
    draws = (random.multinomial(total, sizes / total, part.stop - part.start) for part in blocks)
    with np.errstate(all="ignore"):
        return np.concatenate([statistic(sizes[None]), *map(statistic, draws)])


def interval_of(values: NDArray[np.float64]) -> tuple[float, float]:
    """Of what `resampled` returns."""
    samples = values[1:][np.isfinite(values[1:])]
    low, high = np.quantile(samples, [0.025, 0.975]).tolist() if len(samples) else [math.nan] * 2
    return low, high


def with_interval(statistic: Statistic, sizes: NDArray[Any]) -> dict[str, Any]:
    """The fields `score` and `interval`."""
    values = resampled(statistic, sizes)
    return {"score": float(values[0]), "interval": interval_of(values)}


def tried(
    name: str, task: str, metric: str, trials: Trials, overall: Callable[[float], float]
) -> Tried:
    """`overall` takes the score on the covered items, and gives that on all."""
    statistic, n_units = trials.on(trials.covered)
    scores = with_interval(statistic, np.ones(n_units))
    return Tried(
        name=name,
        task=task,
        metric=metric,
        overall_score=float(overall(scores["score"])),
        n_items=len(trials.covered),
        n_covered=int(trials.covered.sum()),
        trials=trials,
        **scores,
    )


def of_sums(
    name: str, task: str, metric: str, tallies: NDArray[Any], statistic: Statistic
) -> Tried:
    """Every item is covered, and has a row of `tallies`. `statistic` takes rows of their sums."""

    def on(chosen: NDArray[np.bool_]) -> tuple[Statistic, int]:
        return lambda counts: statistic(counts @ tallies[chosen]), int(chosen.sum())

    return tried(name, task, metric, Trials(np.ones(len(tallies), bool), on), float)


def accuracy(
    name: str, task: str, credit: NDArray[Any], covered: NDArray[np.bool_], metric: str = "accuracy"
) -> Tried:
    def mean_of(values: NDArray[Any]) -> Statistic:
        return lambda counts: counts @ values / counts.sum(axis=1)

    values, sizes = np.unique(credit[covered], return_counts=True)  # Far fewer units to draw.
    return Tried(
        name=name,
        task=task,
        metric=metric,
        overall_score=float(credit[covered].sum()) / len(credit),
        n_items=len(credit),
        n_covered=int(covered.sum()),
        trials=Trials(covered, lambda chosen: (mean_of(credit[chosen]), int(chosen.sum()))),
        **with_interval(mean_of(values), sizes),
    )


def correlation(
    name: str,
    task: str,
    found: NDArray[Any],
    ratings: NDArray[Any],
    covered: NDArray[np.bool_],
    items: NDArray[Any] | None = None,
) -> Tried:
    """Ratings with the same number in `items` are of one item, and are drawn together."""
    numbers = np.arange(len(found)) if items is None else items

    def on(chosen: NDArray[np.bool_]) -> tuple[Statistic, int]:
        distinct, groups = np.unique(numbers[chosen], return_inverse=True)
        spearman = _spearman(found[chosen], ratings[chosen])
        return lambda counts: spearman(counts[:, groups]), len(distinct)

    with np.errstate(all="ignore"):
        overall = _spearman(found, ratings)(np.ones((1, len(found))))[0]
    return tried(name, task, "spearman", Trials(covered, on), lambda _: overall)


def by_section(name: str, sections: Sequence[str], evaluate: Callable[[str, Any], Tried]) -> Tried:
    """`evaluate` takes a name and a choice of the items."""
    labels = np.array(sections)
    parts = [evaluate(part, labels == part) for part in dict.fromkeys(sections) if part]
    return with_sections(evaluate(name, slice(None)), parts)


def with_sections(whole: Tried, parts: Sequence[Evaluation]) -> Tried:
    return dataclasses.replace(whole, sections={part.name: part for part in parts})


def _spearman(x: NDArray[Any], y: NDArray[Any]) -> Statistic:
    rankers = _ranker(x), _ranker(y)

    def statistic(counts: NDArray[Any]) -> NDArray[Any]:
        a, b = (ranks(counts) for ranks in rankers)
        ab, aa, bb = (np.einsum("ij,ij->i", counts * u, v) for u, v in [(a, b), (a, a), (b, b)])
        return ab / np.sqrt(aa * bb)  # type: ignore[no-any-return]

    return statistic


def _ranker(values: NDArray[Any]) -> Callable[[NDArray[Any]], NDArray[Any]]:
    """Ranks around their mean, when each value is repeated so often. Ties share one."""
    order = np.argsort(values)
    _, starts, ties = np.unique(values[order], return_index=True, return_inverse=True)
    ties = ties[np.argsort(order)]

    def ranks(counts: NDArray[Any]) -> Any:
        sizes = np.add.reduceat(counts[:, order], starts, axis=1)
        ends = sizes.cumsum(axis=1)
        return (ends - (sizes + ends[:, -1:]) / 2)[:, ties]

    return ranks
