"""Edges as arrays, whatever they came from."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import renumber
from vsmcore._errors import DataError
from vsmcore.backend.parallel import slices_of
from vsmcore.text.graphs.nodes import Numbering, PlaceOf
from vsmcore.text.keys import Keys, is_missing
from vsmcore.text.spool import Spool

BATCH_SIZE = 1 << 15

_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_IGNORING_WEIGHTS = "--no-weighted (weighted=False) ignores the weights"


class EdgeBatch(NamedTuple):
    ends: Any  # The source and then the target of each edge, in a list or an array.
    weights: Any  # Numbers, or their text. Without them, each edge weighs 1.
    place_of: PlaceOf


class Edges(NamedTuple):
    """Edge i goes from `ends[2 * i]` to `ends[2 * i + 1]`, which are rows of `keys`."""

    ends: NDArray[np.int32]
    weights: NDArray[np.float64] | None  # All above 0.
    keys: Keys
    is_directed: bool


def collect(batches: Iterable[EdgeBatch], numbering: Numbering, is_directed: bool) -> Edges:
    """A large graph's arrays are on disk. An edge of weight 0 is left out, but its nodes stay."""
    n_edges = 0
    n_weights = 0
    has_weights = False
    with Spool(np.int32) as end_spool, Spool(np.float64) as weight_spool:

        def weigh_the_rest() -> None:
            for part in slices_of(n_edges - n_weights, BATCH_SIZE):
                weight_spool.append(np.ones(part.stop - part.start))

        for batch in batches:
            pairs = numbering.number(batch.ends, batch.place_of).reshape(-1, 2)
            if batch.weights is not None:
                weights = _checked_weights(batch.weights, batch.place_of)
                pairs = pairs[weights > 0]
                weigh_the_rest()
                weight_spool.append(weights[weights > 0])
                n_weights = n_edges + len(pairs)
                has_weights = True
            end_spool.append(pairs.reshape(-1))
            n_edges += len(pairs)
        if has_weights:
            weigh_the_rest()
        ends = end_spool.array()
        all_weights = weight_spool.array() if has_weights else None
    keys, rows = numbering.sorted_keys()
    rows = rows.astype(np.int32)
    for part in slices_of(len(ends), BATCH_SIZE):
        renumber(ends[part], rows)
    return Edges(ends, all_weights, keys, is_directed)


def interleaved(sources: Sequence[Any], targets: Sequence[Any]) -> list[Any]:
    ends = [None] * (2 * len(sources))
    ends[0::2] = sources
    ends[1::2] = targets
    return ends


def weights_in(values: Sequence[Any]) -> Sequence[Any] | None:
    """Each is a weight, or a dict of attributes as NetworkX gives it, which may hold one."""
    if not isinstance(values[0], Mapping):
        return values
    attributes = [value if isinstance(value, Mapping) else {"weight": value} for value in values]
    if not any("weight" in one for one in attributes):
        return None
    return [one.get("weight", 1) for one in attributes]


def _checked_weights(values: Any, place_of: PlaceOf) -> NDArray[np.float64]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        weights = values.astype(np.float64)
    else:
        try:
            weights = np.fromiter(map(float, values), np.float64, len(values))
        except (TypeError, ValueError, OverflowError):
            weights = np.array([_weight(value, place_of(at)) for at, value in enumerate(values)])
    if len(misfits := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        at = int(misfits[0])
        raise DataError(
            f"{place_of(at)}: a weight must be finite and at least 0, not {weights[at]:g}; "
            + _IGNORING_WEIGHTS
        )
    return weights


def _weight(value: Any, place: str) -> float:
    if is_missing(value) or (isinstance(value, str) and not value):
        raise DataError(f"{place}: the weight is missing; {_IGNORING_WEIGHTS}")
    if isinstance(value, str) and _DECIMAL_COMMA.fullmatch(value):
        if _MAY_BE_THOUSANDS.fullmatch(value):
            raise DataError(
                f"{place}: the comma in {value!r} may mark decimals or thousands; "
                "write weights with a point, and with no separator of thousands"
            )
        value = value.replace(",", ".")
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise DataError(
            f"{place}: the weight {value!r:.60} is not a number; {_IGNORING_WEIGHTS}"
        ) from None
