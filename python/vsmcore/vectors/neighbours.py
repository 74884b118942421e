"""`Vectors.nearest`: reading its arguments, and choosing the search that answers."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from vsmcore._errors import DataError, SettingError
from vsmcore._settings import checked_as, checked_count
from vsmcore.backend import Array
from vsmcore.backend.sparse import is_sparse
from vsmcore.text.keys import Key, Keys, is_integer
from vsmcore.vectors.arguments import as_floats, as_list, is_single
from vsmcore.vectors.candidates import Among, Candidates, Rows
from vsmcore.vectors.keyed_matrix import first_row_not_finite
from vsmcore.vectors.keyed_rows import KeyedRows
from vsmcore.vectors.measures import Measure, require_suitable
from vsmcore.vectors.search import Found, Queries, Search

Neighbours = list[tuple[Any, float]]
Exclusions = Iterable[Key] | Iterable[Iterable[Key]]


def nearest(
    table: KeyedRows,
    query: Any,
    k: int,
    among: int | Iterable[Key] | None,
    exclude: Exclusions | None,
    measure: Measure,
    exact: bool,
) -> list[Any]:
    k = checked_count("k", k)
    measure = checked_as("measure", measure, Measure)
    allowed = _rows_among(table, among)
    is_batch = not is_single(query)
    if is_batch and not hasattr(query, "ndim"):
        query = list(query)
    if not is_batch or _are_keys(table._keys, query):
        search, rows = table._located(query if is_batch else [query])
        queries = Queries(rows=rows)
    else:
        search = table._search
        vectors = _query_vectors(table, query)
        is_batch = vectors.ndim == 2
        with table._device.active():
            queries = Queries(vectors=vectors.reshape(-1, vectors.shape[-1]))
    candidates = _candidates(table._keys, queries, allowed, exclude)
    if measure == "cosine":
        lists = named(table._keys, _by_cosine(table, search, queries, k, candidates, exact))
    else:
        lists = _by_measure(table, search, queries, k, candidates, measure)
    return lists if is_batch else lists[0]


def named(keys: Keys, found: Found) -> list[Neighbours]:
    in_order = keys.in_order
    return [
        [
            (in_order[row], score)
            for row, score in zip(rows, scores, strict=True)
            if score > -math.inf
        ]
        for rows, scores in zip(found.rows.tolist(), found.scores.tolist(), strict=True)
    ]


def _by_cosine(
    table: KeyedRows, search: Search, queries: Queries, k: int, candidates: Candidates, exact: bool
) -> Found:
    graph = table._graph_unless(exact)
    if not graph or isinstance(candidates.among, np.ndarray) or candidates.among < len(table):
        return search.nearest(queries, k, candidates)
    found, unanswered = graph.nearest(search, queries, k, candidates)
    if len(unanswered):
        again = search.nearest(queries.take(unanswered), k, candidates.of_queries(unanswered))
        found.rows[unanswered] = again.rows
        found.scores[unanswered] = again.scores
    return found


def _by_measure(
    table: KeyedRows,
    search: Search,
    queries: Queries,
    k: int,
    candidates: Candidates,
    measure: Measure,
) -> list[Neighbours]:
    lists = []
    for number in range(candidates.n_queries):
        with table._device.active():
            vector = table._device.to_host(queries.dense(search, slice(number, number + 1)))[0]
        require_suitable(measure, min(table._search.least, vector.min()))
        own = candidates.of_queries(np.array([number]))
        (best,) = named(table._keys, search.by_measure(measure, vector, k, own))
        lists.append([(key, abs(value)) for key, value in best])
    return lists


def _are_keys(keys: Keys, query: Any) -> bool:
    if is_sparse(query) or getattr(query, "ndim", 1) != 1:
        return False
    items = as_list(query)
    if keys.are_integers and all(map(is_integer, items)):
        return True
    return not items or any(isinstance(item, str) for item in items)


def _query_vectors(table: KeyedRows, query: Any) -> Array:
    """A vector or a matrix, on the table's device."""
    dim = table._matrix.shape[1]
    with table._device.active():
        vectors = as_floats(query.toarray() if is_sparse(query) else query, table._device)
        if vectors.ndim not in (1, 2) or vectors.shape[-1] != dim:
            raise DataError(f"a query vector needs {dim} numbers; the shape is {vectors.shape}")
        if first_row_not_finite(vectors.reshape(-1, dim)) is not None:
            raise DataError("a query vector holds NaN or infinity")
    return vectors


def _rows_among(table: KeyedRows, among: int | Iterable[Key] | None) -> Among:
    """A bare integer is always a count, and whatever is in a list is always a key."""
    if not isinstance(among, str) and _is_scalar(among):
        return table._checked_among(among)
    return np.unique(table._rows_of(_only_keys("among", _listed("among", among))))


def _candidates(
    keys: Keys, queries: Queries, among: Among, exclude: Exclusions | None
) -> Candidates:
    candidates = queries.candidates(among)
    items = [] if exclude is None else _listed("exclude", exclude)
    if not items or _is_scalar(items[0]):
        return replace(candidates, excluded_for_all=_known_rows(keys, items))
    if len(items) != candidates.n_queries:
        raise SettingError(
            f"exclude needs one list of keys, or a list for each query; it has {len(items):,} "
            f"lists, and the number of queries is {candidates.n_queries:,}"
        )
    excluded = [
        np.concatenate([own, _known_rows(keys, _listed("each list in exclude", item))])
        for own, item in zip(candidates.excluded, items, strict=True)
    ]
    return replace(candidates, excluded=excluded)


def _known_rows(keys: Keys, excluded: list[Any]) -> Rows:
    """An unknown key is ignored, but one of the wrong type could never have been known."""
    for key in _only_keys("exclude", excluded):
        if len(keys) and isinstance(key, str) == keys.are_integers:
            kind = "integers" if keys.are_integers else "strings"
            raise SettingError(f"exclude has {key!r:.40}, but these vectors' keys are {kind}")
    rows = {keys.find(key) for key in excluded} - {None}
    return np.fromiter(rows, np.int64, len(rows))


def _is_scalar(value: object) -> bool:
    return is_single(value) or getattr(value, "ndim", None) == 0


def _listed(name: str, values: Any) -> list[Any]:
    if is_sparse(values):
        raise SettingError(f"{name} must be a list of keys, not a sparse matrix")
    if _is_scalar(values):
        raise SettingError(f"{name} must be a list of keys; for one key, write [{values!r}]")
    return as_list(values)


def _only_keys(name: str, items: list[Any]) -> list[Key]:
    """A float or a mask must not pass for unknown keys, which `exclude` would ignore."""
    for item in items:
        if not isinstance(item, str) and not is_integer(item):
            raise SettingError(f"keys in {name} must be strings or integers, not {item!r:.40}")
    return items
