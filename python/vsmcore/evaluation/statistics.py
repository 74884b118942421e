"""Scores of items, with their coverage and bootstrap intervals."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.parallel import slices_of
from vsmcore.evaluation.result import Evaluation

# From rows of how often each item counts to a score for each row.
Statistic = Callable[[NDArray[Any]], NDArray[Any]]

_SAMPLES = 1000
_BLOCK = 1 << 20


def with_interval(statistic: Statistic, sizes: NDArray[Any]) -> dict[str, Any]:
    """The fields `score` and `interval`. Item i stands for `sizes[i]` that are alike."""
    if not (total := int(sizes.sum())):
        return {"score": math.nan, "interval": (math.nan, math.nan)}
    random, blocks = np.random.default_rng(0), slices_of(_SAMPLES, 1 + _BLOCK // len(sizes))
    with np.errstate(all="ignore"):
        draws = (
            random.multinomial(total, sizes / total, part.stop - part.start) for part in blocks
        )
        samples, score = np.concatenate(list(map(statistic, draws))), statistic(sizes[None])[0]
    samples = samples[np.isfinite(samples)]
    low, high = np.quantile(samples, [0.025, 0.975]).tolist() if len(samples) else [math.nan] * 2
    return {"score": float(score), "interval": (low, high)}


def accuracy(name: str, task: str, credit: NDArray[Any], covered: NDArray[np.bool_]) -> Evaluation:
    values, sizes = np.unique(credit[covered], return_counts=True)
    return Evaluation(
        name=name,
        task=task,
        metric="accuracy",
        overall_score=float(credit[covered].sum()) / len(credit),
        n_items=len(credit),
        n_covered=int(covered.sum()),
        **with_interval(lambda counts: counts @ values / counts.sum(axis=1), sizes),
    )


def correlation(
    name: str,
    task: str,
    found: NDArray[Any],
    ratings: NDArray[Any],
    covered: NDArray[np.bool_],
    items: NDArray[Any] | None = None,
) -> Evaluation:
    """Ratings with the same number in `items` are of one item, and are drawn together."""
    items = np.arange(len(found)) if items is None else items
    distinct, groups = np.unique(items[covered], return_inverse=True)
    spearman = _spearman(found[covered], ratings[covered])
    with np.errstate(all="ignore"):
        overall = _spearman(found, ratings)(np.ones((1, len(found))))[0]
    return Evaluation(
        name=name,
        task=task,
        metric="spearman",
        overall_score=float(overall),
        n_items=len(found),
        n_covered=int(covered.sum()),
        **with_interval(lambda counts: spearman(counts[:, groups]), np.ones(len(distinct))),
    )


def by_section(
    name: str, sections: Sequence[str], evaluate: Callable[[str, Any], Evaluation]
) -> Evaluation:
    """`evaluate` takes a name and a choice of the items."""
    labels = np.array(sections)
    parts = {part: evaluate(part, labels == part) for part in dict.fromkeys(sections) if part}
    return dataclasses.replace(evaluate(name, slice(None)), sections=parts)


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
