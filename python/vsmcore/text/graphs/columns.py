"""Which columns of a table hold the source, the target and the weight."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

from vsmcore._errors import DataError, quoted
from vsmcore.text.graphs.settings import GraphSettings
from vsmcore.text.tables import column_index

_SOURCE = re.compile(r"(?i)(source|src|from)([ _.-]?(node|vertex))?([ _.-]?id)?")
_TARGET = re.compile(r"(?i)(target|dst|dest|destination|to)([ _.-]?(node|vertex))?([ _.-]?id)?")
_WEIGHT = re.compile(r"(?i)(edge[ _.-]?)?weights?|w")
_COUNT = re.compile(r"(?i)count|value|strength")
_ROW_NUMBER = re.compile(r"(?i)|id|index|edge[ _.-]?id|unnamed: 0|__index_level_0__")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_NUMBERED_NAMES = re.compile(r"(?i)(\D{2,})(1 \1[2]|a \1b)")
_UNIX_TIME = re.compile(r"([5-9]\d{8}|[12]\d{9}(\d{3})?)(\.0*)?")
_FEWEST_NUMBERED_ROWS = 10
_REMEDY = "name the source, the target and any weight with --columns (columns=)"


def is_numeric(cell: object) -> bool:
    return bool(_NUMBER.fullmatch(str(cell)))


def names_both_ends(names: Sequence[str]) -> bool:
    return any(map(_SOURCE.fullmatch, names)) and any(map(_TARGET.fullmatch, names))


def is_header(first: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row of a text file names the columns of the rows below it."""
    if names_both_ends(first) or (len(first) > 2 and first[0] == ""):
        return True
    if not rows or any(map(is_numeric, first)):
        return False
    columns = zip(first, *rows, strict=False)
    if any(all(map(is_numeric, cells)) for _, *cells in columns):
        return True
    # Such as gene1 and gene2, unless the nodes are named in that way too.
    numbered = _NUMBERED_NAMES.fullmatch(" ".join(first[:2]))
    return bool(numbered and not any(cell.startswith(numbered[1]) for row in rows for cell in row))


def choose_columns(
    names: Sequence[str] | None, rows: Sequence[Sequence[Any]], settings: GraphSettings, place: str
) -> list[int]:
    """Two indices, or three with the weight's. `rows` are the first few under the header."""
    width = len(rows[0] if names is None else names)
    if settings.columns:
        known = [""] * width if names is None else list(names)
        chosen = [column_index(column, known, place) for column in settings.columns]
    elif width < 2:
        first = quoted("".join(map(str, rows[0] if names is None else names)))
        raise DataError(
            f"{place} starts with {first}, which is one column; an edge has a source and a target"
        )
    elif names is None:
        chosen = _by_position(width, rows, settings, place)
    else:
        chosen = _by_name(names, rows, settings, place)
    if settings.weighted and len(chosen) == 2:
        raise DataError(f"{place} has no column of weights; {_REMEDY}")
    return chosen[:2] if settings.weighted is False else chosen


def _by_position(
    width: int, rows: Sequence[Sequence[Any]], settings: GraphSettings, place: str
) -> list[int]:
    if width > 3:
        raise DataError(f"{place} has {width} columns with no names; {_REMEDY}, such as 1,2")
    thirds = [str(row[2]) for row in rows if len(row) > 2]
    if settings.weighted is None and thirds and all(map(_UNIX_TIME.fullmatch, thirds)):
        raise DataError(
            f"{place}: the third column may hold weights or times, as in {thirds[0]}; "
            "give --weighted or --no-weighted (weighted=)"
        )
    if width == 3 and _starts_with_index(rows):
        warnings.warn(
            f"{place}: the first column counts the rows, as an index does, but is taken as the "
            "source; give --columns 2,3 (columns=) if it is an index, and 1,2,3 if not",
            stacklevel=2,
        )
    return list(range(width))


def _starts_with_index(rows: Sequence[Sequence[Any]]) -> bool:
    """In a chain the sources count the rows too, but each is the target of the row above."""
    firsts = [str(row[0]) for row in rows]
    counts = [[str(start + at) for at in range(len(rows))] for start in (0, 1)]
    is_chain = firsts[1:] == [str(row[1]) for row in rows[:-1] if len(row) > 1]
    return len(rows) >= _FEWEST_NUMBERED_ROWS and firsts in counts and not is_chain


def _by_name(
    names: Sequence[str], rows: Sequence[Sequence[Any]], settings: GraphSettings, place: str
) -> list[int]:
    def matching(pattern: re.Pattern[str]) -> list[int]:
        return [at for at, name in enumerate(names) if pattern.fullmatch(name.strip())]

    listed = quoted(", ".join(names), 200)
    weights = (matching(_WEIGHT) or matching(_COUNT)) if len(names) > 2 else []
    others = [at for at in range(len(names)) if at not in weights]
    if len(others) > 2:
        others = [at for at in others if at not in matching(_ROW_NUMBER)]
    if names_both_ends(names):
        ends = matching(_SOURCE) + matching(_TARGET)
    elif _NUMBERED_NAMES.fullmatch(" ".join(names[at] for at in others[:2])):
        ends = others[:2]
    else:
        ends = others
    if len(ends) != 2 or len(weights) > 1:
        raise DataError(f"{place} has the columns {listed}; {_REMEDY}")
    if not weights and settings.weighted is not False:
        for at in others:
            if at not in ends and any(at < len(row) and is_numeric(row[at]) for row in rows):
                raise DataError(f"{place}: {names[at]!r} may be the weight or not; {_REMEDY}")
    return ends + weights
