"""Pairs of texts, with or without scores: from a list, a data frame or a table's file."""

import itertools
import math
import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError, did_you_mean, quoted
from vsmcore.text import Corpus, sources
from vsmcore.text.file_options import FileOptions
from vsmcore.text.reading import source_of
from vsmcore.text.tables import Table

Columns = Sequence[str | int]


class Pairs(NamedTuple):
    left: list[Any]
    right: list[Any]
    scores: NDArray[np.float64] | None


def texts_of_frame(data: Any, options: FileOptions) -> tuple[Any, FileOptions]:
    """A data frame's named or only column, and no options. Any other data is left as it is."""
    if hasattr(data, "columns") and (options.column or len(data.columns) == 1):
        return list(_column_of(data, options.column or data.columns[0])), FileOptions()
    return data, options


def holds_pairs(data: Any) -> bool:
    """Lists are tokens, unless every one of them is a pair. `data` is not an iterator."""
    if hasattr(data, "columns"):
        return True
    if isinstance(data, str | os.PathLike | Corpus | Mapping) or not isinstance(data, Iterable):
        return False
    first = next(iter(data), None)
    if isinstance(first, tuple) and len(first) in (2, 3):
        return not isinstance(first[0], numbers.Integral)
    return _is_pair(first) and all(map(_is_pair, data))


def pairs_in(
    data: Any, scores: Iterable[Any] | None, columns: Columns | None, options: FileOptions
) -> Pairs:
    """`columns` name the two texts and then any score."""
    if columns is not None and (isinstance(columns, str) or len(columns) not in (2, 3)):
        raise SettingError(f"columns are those of two texts and any score, not {columns!r}")
    if columns and options.column:
        raise SettingError("give column for plain texts or columns for pairs, not both")
    left = []
    right = []
    found_scores = []
    for place, row in _rows_in(data, columns, options):
        if not _is_row(row) or len(row) not in (2, 3):
            raise DataError(f"{place}: expected two texts and any score, not {row!r:.60}")
        left.append(row[0])
        right.append(row[1])
        found_scores += [_as_score(value, place) for value in row[2:]]
    if not left:
        raise DataError("there are no pairs")
    if scores is not None:
        if found_scores:
            raise SettingError("the pairs have scores of their own; leave scores out")
        found_scores = [_as_score(value, f"pair {n:,}") for n, value in enumerate(scores, 1)]
    elif not found_scores:
        return Pairs(left, right, None)
    if len(found_scores) != len(left):
        raise DataError(f"there are {len(left):,} pairs, but {len(found_scores):,} scores")
    return Pairs(left, right, np.array(found_scores))


def held_out_pairs(validation: Any, columns: Columns | None, options: FileOptions) -> Pairs:
    """It may be `(pairs, scores)`."""
    if isinstance(validation, tuple) and len(validation) == 2:
        pairs, scores = validation
        if isinstance(scores, Iterable) and all(isinstance(one, numbers.Real) for one in scores):
            return pairs_in(pairs, scores, columns, options)
    return pairs_in(validation, None, columns, options)


def _rows_in(data: Any, columns: Columns | None, options: FileOptions) -> Iterator[tuple[str, Any]]:
    data, names_files = source_of(data)
    if names_files:
        if not columns:
            raise SettingError(f"name the columns of {data} that hold the pairs (columns=)")
        return itertools.chain.from_iterable(
            _rows_of_table(Table(path, options), list(map(str, columns)))
            for path in sources.find_files(data)
        )
    if hasattr(data, "columns"):
        data = zip(*(_column_of(data, name) for name in columns or data.columns), strict=True)
    return ((f"pair {number:,}", row) for number, row in enumerate(data, 1))


def _rows_of_table(table: Table, columns: list[str]) -> Iterator[tuple[str, Any]]:
    for place, values, _ in table.rows(columns):
        if all(isinstance(value, str) and not value.strip() for value in values):
            continue  # A spreadsheet's empty row.
        texts = [table.text_of(values[side], place, columns[side]) for side in (0, 1)]
        yield place, [*texts, *values[2:]]


def _column_of(frame: Any, name: str | int) -> Iterable[Any]:
    if name not in frame.columns:
        hint = did_you_mean(str(name), map(str, frame.columns))
        raise DataError(f"the data frame has no column {name!r}{hint}")
    column: Iterable[Any] = frame[name]
    return column


def _is_row(row: object) -> bool:
    return isinstance(row, tuple | list) or (isinstance(row, np.ndarray) and row.ndim == 1)


def _is_pair(row: Any) -> bool:
    """Integers in the first place are items, not texts."""
    if not _is_row(row) or len(row) not in (2, 3) or isinstance(row[0], numbers.Integral):
        return False
    return len(row) == 2 or isinstance(row[2], numbers.Real)


def _as_score(value: Any, place: str) -> float:
    try:
        score = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError):
        score = math.nan
    if not math.isfinite(score):
        hint = "; if it is a heading, give the columns by name" if place.endswith("line 1") else ""
        raise DataError(f"{place}: the score {quoted(str(value))} is not a number{hint}")
    return score
