"""From the replicas' changes to the change that they would have made one after another.

A sum overshoots along the few directions in which a row settles quickly, and a mean is too slow
along all the others. Gill et al. (2021) therefore treat directions apart. Here those are the
principal axes of the rows that a row is multiplied with. Along each, n replicas in turn would
take it 1 - exp(-x) of the way to rest, while each alone takes it 1 - exp(-x / n), and x grows with
the row's visits and the variance along that axis.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore.distributed.exchange import ExchangeSchedule

# The logistic loss's mean curvature, as tuned for each table on development sets. A tree's
# decisions are near even, where the loss curves most.
_CURVATURES = {"input": 0.15, "words": 0.15, "nodes": 0.3, "shift": 0.25}

Floats = NDArray[np.float32]


class Changes(NamedTuple):
    """Of some rows of one table, by rising rank."""

    ranks: NDArray[np.int32]
    values: NDArray[np.float32]


Message = dict[str, Changes]  # By the table's name.


def combined(
    schedule: ExchangeSchedule, step: int, messages: tuple[Message, ...], samples: dict[str, Floats]
) -> Message:
    """`samples` has one replica's input and output rows, for `schedule.sampled_rows`."""
    partners = _partners(schedule, samples)
    result = {}
    for table in schedule.rows:
        total, n_replicas = _sum_of([message[table] for message in messages])
        step_sizes = _CURVATURES[table] * schedule.rate_sums(table, step, total.ranks)
        result[table] = Changes(
            total.ranks, _in_turn(total.values, n_replicas, step_sizes, partners[table])
        )
    return result


def _partners(schedule: ExchangeSchedule, samples: dict[str, Floats]) -> dict[str, Floats]:
    """For each table, rows with the second moments of what its own are multiplied with."""
    spec = schedule.spec
    inputs = samples["input"]
    if spec.cbow and spec.combine == "sum":
        inputs = inputs * np.float32(spec.contexts)
    visits = {table: schedule.visits[table].sum() for table in schedule.output_tables}
    mean_visits = sum(visits.values()) / len(visits)
    outputs = [samples[table] * np.sqrt(visits[table] / mean_visits) for table in visits]
    ones = np.ones((1, 1), np.float32)
    return {"input": np.vstack(outputs), "words": inputs, "nodes": inputs, "shift": ones}


def _sum_of(parts: list[Changes]) -> tuple[Changes, Floats]:
    """Also the effective number of replicas that changed each row: (sum |d|)^2 / sum |d|^2."""
    ranks, inverse = np.unique(np.concatenate([part.ranks for part in parts]), return_inverse=True)
    total = np.zeros((len(ranks), parts[0].values.shape[1]), np.float32)
    ends = np.cumsum([len(part.ranks) for part in parts])
    for part, rows in zip(parts, np.split(inverse, ends[:-1]), strict=True):
        total[rows] += part.values
    squares = np.concatenate([np.einsum("ij,ij->i", part.values, part.values) for part in parts])
    norms = np.sqrt(squares, dtype=np.float64) + 1e-30
    n_replicas = np.bincount(inverse, norms) ** 2 / np.bincount(inverse, norms**2)
    return Changes(ranks, total), n_replicas.astype(np.float32)


def _in_turn(sums: Floats, n_replicas: Floats, step_sizes: Floats, partners: Floats) -> Floats:
    """Scales `sums` in place by (1 - exp(-x)) / (n (1 - exp(-x / n))) along each axis."""
    moments = np.nan_to_num(partners.T.astype(np.float64) @ partners / len(partners))
    variances, axes = (part.astype(np.float32) for part in np.linalg.eigh(moments))
    damped = (n_replicas > 1.01) & (step_sizes * variances[-1] > 0.02)  # Other factors are near 1.
    x = np.outer(step_sizes[damped], variances).clip(1e-9)
    n = n_replicas[damped, None]
    sums[damped] = (sums[damped] @ axes * (np.expm1(-x) / (n * np.expm1(-x / n)))) @ axes.T
    return sums
