"""From the replicas' changes to the change that they would have made one after another.

A sum overshoots along the few directions in which a row settles quickly, and a mean is too slow
along all the others. Gill et al. (2021) therefore treat directions apart. Here those are the
principal axes of the rows that a row is multiplied with. Along each, n replicas in turn would
take it 1 - exp(-x) of the way to rest, while each alone takes it 1 - exp(-x / n), and x grows with
the row's visits and the spread along that axis.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore.distributed.exchange import Schedule

# The logistic loss's mean curvature, as tuned for each table on development sets.
_CURVATURES = {"input": 0.15, "output": 0.15, "shift": 0.25}
_NODE_CURVATURE = 0.3  # A tree's decisions are near even, where the loss curves most.


class Changes(NamedTuple):
    """Of some rows of one table, by rising rank."""

    ranks: NDArray[np.int32]
    values: NDArray[np.float32]


Message = dict[str, Changes]  # By the table's name.


def combined(
    schedule: Schedule, step: int, messages: tuple[Message, ...], samples: dict[str, Any]
) -> Message:
    """`samples` has one replica's input and output rows, for `schedule.sampled_rows`."""
    partners = {"input": samples["output"], "output": samples["input"], "shift": np.ones((1, 1))}
    curvatures = _CURVATURES | ({"output": _NODE_CURVATURE} if schedule.rules.loss == "hs" else {})
    result = {}
    for table in schedule.rows:
        total, sharers = _sum_of([message[table] for message in messages])
        efforts = curvatures[table] * schedule.efforts(table, step, total.ranks)
        result[table] = Changes(
            total.ranks, _in_turn(total.values, sharers, efforts, partners[table])
        )
    return result


def _sum_of(parts: list[Changes]) -> tuple[Changes, NDArray[np.float32]]:
    """Also between how many replicas, in effect, each row's change is shared."""
    ranks, places = np.unique(np.concatenate([one.ranks for one in parts]), return_inverse=True)
    total = np.zeros((len(ranks), parts[0].values.shape[1]), np.float32)
    ends = np.cumsum([len(one.ranks) for one in parts])
    for one, own in zip(parts, np.split(places, ends[:-1]), strict=True):
        total[own] += one.values
    squares = np.concatenate([np.einsum("ij,ij->i", one.values, one.values) for one in parts])
    sizes = np.sqrt(squares, dtype=np.float64) + 1e-30
    sharers = np.bincount(places, sizes) ** 2 / np.bincount(places, sizes**2)
    return Changes(ranks, total), sharers.astype(np.float32)


def _in_turn(sums: Any, sharers: Any, efforts: Any, partners: Any) -> NDArray[np.float32]:
    moments = np.nan_to_num(partners.T.astype(np.float64) @ partners / len(partners))
    spreads, axes = (one.astype(np.float32) for one in np.linalg.eigh(moments))
    slowed = (sharers > 1.01) & (efforts * spreads[-1] > 0.02)  # The rest have factors near 1.
    x, n = np.outer(efforts[slowed], spreads).clip(1e-9), sharers[slowed, None]
    sums[slowed] = (sums[slowed] @ axes * (np.expm1(-x) / (n * np.expm1(-x / n)))) @ axes.T
    return sums  # type: ignore[no-any-return]
