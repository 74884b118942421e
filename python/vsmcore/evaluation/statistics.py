"""Scores of items, with their coverage and bootstrap intervals."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.parallel import slices_of
from vsmcore.evaluation.result import Evaluation, ItemizedEvaluation, ItemScores, Statistic

_SAMPLES = 1000
_COUNTS_PER_BLOCK = 1 << 20


class Estimate(NamedTuple):
    score: float
    interval: tuple[float, float]


def resampled(statistic: Statistic, sizes: NDArray[Any]) -> NDArray[np.float64]:
    """The statistic, and then its bootstrap samples. The same `sizes` give the same draws.

    Unit i stands for `sizes[i]` identical items.
    """
    if not (total := int(sizes.sum())):
        return np.full(1 + _SAMPLES, np.nan)
    random = np.random.default_rng(0)
    blocks = slices_of(_SAMPLES, 1 + _COUNTS_PER_BLOCK // len(sizes))
    draws = (random.multinomial(total, sizes / total, part.stop - part.start) for part in blocks)
    with np.errstate(all="ignore"):
        return np.concatenate([statistic(sizes[None]), *map(statistic, draws)])


def interval_of(values: NDArray[np.float64]) -> tuple[float, float]:
    """The 95% percentile interval of what `resampled` returns."""
    samples = values[1:][np.isfinite(values[1:])]
    if not len(samples):
        return math.nan, math.nan
    low, high = np.quantile(samples, [0.025, 0.975]).tolist()
    return low, high


def estimate(statistic: Statistic, sizes: NDArray[Any]) -> Estimate:
    values = resampled(statistic, sizes)
    return Estimate(float(values[0]), interval_of(values))


def bootstrapped(
    name: str,
    task: str,
    metric: str,
    item_scores: ItemScores,
    overall: Callable[[float], float],
    grouped: tuple[Statistic, NDArray[np.integer]] | None = None,
) -> ItemizedEvaluation:
    """`overall` takes the score on the covered items, and gives the score on all items.

    `grouped` is the same statistic over groups of identical items, with their sizes. Those are far
    fewer units to draw.
    """
    if grouped is None:
        statistic, n_units = item_scores.statistic_on(item_scores.covered)
        score, interval = estimate(statistic, np.ones(n_units))
    else:
        score, interval = estimate(*grouped)
    return ItemizedEvaluation(
        name=name,
        task=task,
        metric=metric,
        score=score,
        interval=interval,
        overall_score=float(overall(score)),
        n_items=len(item_scores.covered),
        n_covered=int(item_scores.covered.sum()),
        item_scores=item_scores,
    )


def of_sums(
    name: str, task: str, metric: str, tallies: NDArray[Any], statistic: Statistic
) -> ItemizedEvaluation:
    """Every item is covered, and has a row of `tallies`. `statistic` takes rows of their sums."""

    def statistic_on(chosen: NDArray[np.bool_]) -> tuple[Statistic, int]:
        return lambda counts: statistic(counts @ tallies[chosen]), int(chosen.sum())

    item_scores = ItemScores(np.ones(len(tallies), bool), statistic_on)
    return bootstrapped(name, task, metric, item_scores, float)


def accuracy(
    name: str, task: str, credit: NDArray[Any], covered: NDArray[np.bool_], metric: str = "accuracy"
) -> ItemizedEvaluation:
    def mean_of(values: NDArray[Any]) -> Statistic:
        return lambda counts: counts @ values / counts.sum(axis=1)

    values, sizes = np.unique(credit[covered], return_counts=True)
    item_scores = ItemScores(covered, lambda chosen: (mean_of(credit[chosen]), int(chosen.sum())))
    overall = float(credit[covered].sum()) / len(credit)
    grouped = mean_of(values), sizes
    return bootstrapped(name, task, metric, item_scores, lambda _: overall, grouped)


def ratio(
    name: str, task: str, metric: str, fractions: NDArray[np.int64], covered: NDArray[np.bool_]
) -> ItemizedEvaluation:
    """Each item has a row with a numerator and a denominator, and each of those is summed."""

    def ratio_of(rows: NDArray[Any]) -> Statistic:
        return lambda counts: np.divide(*(counts @ rows).T)

    base = fractions[:, 1].max() + 1  # Whole rows would be slow to sort.
    codes, sizes = np.unique(fractions[covered] @ [base, 1], return_counts=True)
    item_scores = ItemScores(
        covered, lambda chosen: (ratio_of(fractions[chosen]), int(chosen.sum()))
    )
    grouped = ratio_of(np.column_stack(np.divmod(codes, base))), sizes
    return bootstrapped(name, task, metric, item_scores, float, grouped)


def correlation(
    name: str,
    task: str,
    predicted: NDArray[Any],
    ratings: NDArray[Any],
    covered: NDArray[np.bool_],
    items: NDArray[Any] | None = None,
) -> ItemizedEvaluation:
    """Ratings with the same number in `items` are of one item, and are drawn together."""
    numbers = np.arange(len(predicted)) if items is None else items

    def statistic_on(chosen: NDArray[np.bool_]) -> tuple[Statistic, int]:
        distinct, groups = np.unique(numbers[chosen], return_inverse=True)
        spearman = _spearman(predicted[chosen], ratings[chosen])
        return lambda counts: spearman(counts[:, groups]), len(distinct)

    with np.errstate(all="ignore"):
        overall = _spearman(predicted, ratings)(np.ones((1, len(predicted))))[0]
    return bootstrapped(
        name, task, "spearman", ItemScores(covered, statistic_on), lambda _: overall
    )


def by_section(
    name: str,
    sections: Sequence[str],
    evaluate: Callable[[str, NDArray[np.bool_] | slice], ItemizedEvaluation],
) -> ItemizedEvaluation:
    """`evaluate` takes a name and an index that selects the items."""
    labels = np.array(sections)
    parts = [evaluate(part, labels == part) for part in dict.fromkeys(sections) if part]
    return with_sections(evaluate(name, slice(None)), parts)


def with_sections(whole: ItemizedEvaluation, parts: Sequence[Evaluation]) -> ItemizedEvaluation:
    return dataclasses.replace(whole, sections={part.name: part for part in parts})


def _spearman(x: NDArray[Any], y: NDArray[Any]) -> Statistic:
    rank_x = _ranker(x)
    rank_y = _ranker(y)

    def statistic(counts: NDArray[Any]) -> NDArray[Any]:
        a = rank_x(counts)
        b = rank_y(counts)
        covariance = np.einsum("ij,ij->i", counts * a, b)
        variance_a = np.einsum("ij,ij->i", counts * a, a)
        variance_b = np.einsum("ij,ij->i", counts * b, b)
        return covariance / np.sqrt(variance_a * variance_b)  # type: ignore[no-any-return]

    return statistic


def _ranker(values: NDArray[Any]) -> Callable[[NDArray[Any]], NDArray[Any]]:
    """Maps how often each value was drawn to its rank less the mean rank. Ties share a rank."""
    order = np.argsort(values)
    _, starts, ties = np.unique(values[order], return_index=True, return_inverse=True)
    ties = ties[np.argsort(order)]

    def ranks(counts: NDArray[Any]) -> Any:
        sizes = np.add.reduceat(counts[:, order], starts, axis=1)
        ends = sizes.cumsum(axis=1)
        return (ends - (sizes + ends[:, -1:]) / 2)[:, ties]

    return ranks
