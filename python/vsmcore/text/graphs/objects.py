"""Edges from Python's objects: pairs, arrays, data frames, sparse matrices and NetworkX graphs."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore.backend.parallel import slices_of
from vsmcore.text.graphs.columns import choose_columns
from vsmcore.text.graphs.edges import (
    BATCH_SIZE,
    EdgeBatch,
    Edges,
    collect,
    interleaved,
    weights_in,
)
from vsmcore.text.graphs.nodes import IntegerNumbering, ObjectNumbering, RowNumbering
from vsmcore.text.graphs.settings import GraphSettings
from vsmcore.text.lines import HEAD_SIZE

_NOT_EDGES = (str, bytes, Mapping)  # Although they have a length.


def edges_of(graph: Any, settings: GraphSettings) -> Edges:
    """Objects are known by their methods, so that no library is imported to ask."""
    if hasattr(graph, "columns"):
        return _of_frame(graph, settings)
    if hasattr(graph, "__array__") and getattr(graph, "ndim", None) == 2:
        return _of_array(np.asarray(graph), settings)
    if settings.columns:
        raise SettingError("columns applies only to files, data frames and arrays")
    if hasattr(graph, "tocsr"):
        return _of_matrix(graph, settings)
    if hasattr(graph, "is_directed") and hasattr(graph, "edges"):
        is_directed = graph.is_directed() and settings.directed is not False
        batches = _batches_of_pairs(graph.edges(data=True), settings)
        return collect(batches, ObjectNumbering(graph.nodes), is_directed)
    if isinstance(graph, dict) or not isinstance(graph, Iterable):
        raise SettingError(
            "expected pairs of nodes, an array or a data frame of them, a sparse matrix, "
            f"a NetworkX graph or a file, not {type(graph).__name__}"
        )
    if type(graph).__name__.endswith("MultiEdgeView"):  # Its third values are keys, not weights.
        graph = graph()  # type: ignore[operator]
    return collect(_batches_of_pairs(graph, settings), ObjectNumbering(), bool(settings.directed))


def _place(first: int, index: int) -> str:
    return f"edge {first + index + 1:,}"


def _batches_of_pairs(edges: Iterable[Any], settings: GraphSettings) -> Iterator[EdgeBatch]:
    remaining = iter(edges)
    n_before = 0
    width = 0
    while batch := list(itertools.islice(remaining, BATCH_SIZE)):
        width = width or _width_of(batch[0], _place(0, 0))
        if not set(map(type, batch)) <= {tuple, list} or set(map(len, batch)) != {width}:
            for index, edge in enumerate(batch):
                if _width_of(edge, place := _place(n_before, index)) != width:
                    raise DataError(f"{place} has {len(edge)} values, but the first has {width}")
        sources, targets, *thirds = zip(*batch, strict=True)
        weights = weights_in(thirds[0]) if thirds and settings.weighted is not False else None
        yield EdgeBatch(interleaved(sources, targets), weights, functools.partial(_place, n_before))
        n_before += len(batch)


def _width_of(edge: Any, place: str) -> int:
    is_sequence = isinstance(edge, Sized) and getattr(edge, "ndim", 1) == 1
    if isinstance(edge, _NOT_EDGES) or not is_sequence or len(edge) not in (2, 3):
        raise DataError(
            f"{place} must be (source, target) or (source, target, weight), not {edge!r:.60}"
        )
    return len(edge)


def _of_frame(frame: Any, settings: GraphSettings) -> Edges:
    """One of pandas, Polars or Arrow."""
    labels = list(getattr(frame, "column_names", frame.columns))
    if len(set(labels)) < len(labels):
        raise DataError("the data frame has columns of the same name; rename them")
    columns = [np.asarray(frame[label]) for label in labels]
    has_names = labels != list(range(len(labels)))
    names = list(map(str, labels)) if has_names else None
    return _of_columns(names, columns, settings, "the data frame")


def _of_array(array: NDArray[Any], settings: GraphSettings) -> Edges:
    n_rows, n_columns = array.shape
    if n_columns > 3 and not settings.columns:
        if n_rows == n_columns:
            raise DataError(
                "an array has an edge in each row; if this one is an adjacency matrix, "
                "pass scipy.sparse.csr_array(matrix)"
            )
        if n_rows in (2, 3):
            raise DataError(
                f"an array has an edge in each row, and this one's shape is {array.shape}; "
                "pass its transpose"
            )
    return _of_columns(None, list(array.T), settings, "the array")


def _of_columns(
    names: Sequence[str] | None, columns: list[NDArray[Any]], settings: GraphSettings, place: str
) -> Edges:
    head = list(zip(*(column[:HEAD_SIZE].tolist() for column in columns), strict=True))
    if not head:
        raise DataError(f"{place} has no edges")
    sources, targets, *weights = (
        columns[at] for at in choose_columns(names, head, settings, place)
    )
    are_integers = _are_integers(sources) and _are_integers(targets)

    def batch_of(part: slice) -> EdgeBatch:
        ends: Any
        if are_integers:
            ends = np.stack([sources[part], targets[part]], 1, dtype=np.int64, casting="unsafe")
            ends = ends.reshape(-1)
        else:
            ends = interleaved(sources[part].tolist(), targets[part].tolist())
        place_of = functools.partial(_place, part.start)
        return EdgeBatch(ends, weights[0][part] if weights else None, place_of)

    batches = map(batch_of, slices_of(len(sources), BATCH_SIZE))
    numbering = IntegerNumbering() if are_integers else ObjectNumbering()
    return collect(batches, numbering, bool(settings.directed))


def _are_integers(nodes: NDArray[Any]) -> bool:
    """Beside a column of weights, whole numbers are floats."""
    if nodes.dtype.kind == "f":
        return bool(np.all(nodes == np.floor(nodes)) and float(np.abs(nodes).max()) < 2**63)
    return nodes.dtype.kind == "i" or (nodes.dtype.kind == "u" and int(nodes.max()) < 2**63)


def _of_matrix(matrix: Any, settings: GraphSettings) -> Edges:
    """Entry (i, j) is the weight of the edge from i to j."""
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise DataError(
            f"an adjacency matrix is square, and this one's shape is {matrix.shape}; for two "
            "kinds of node, pass scipy.sparse.bmat([[None, matrix], [matrix.T, None]])"
        )
    if matrix.dtype.kind not in "biuf":
        raise DataError(f"an adjacency matrix holds real numbers, not {matrix.dtype}")
    matrix = matrix.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    is_symmetric = (matrix != matrix.T).nnz == 0
    entries = matrix.tocoo(copy=False)
    has_weights = settings.weighted or (settings.weighted is None and np.any(entries.data != 1))

    def batch_of(part: slice) -> EdgeBatch:
        pairs = np.stack([entries.row[part], entries.col[part]], 1)
        is_edge = entries.data[part] != 0
        if is_symmetric:
            is_edge &= pairs[:, 0] <= pairs[:, 1]
        pairs = pairs[is_edge]
        weights = entries.data[part][is_edge] if has_weights else None
        return EdgeBatch(
            pairs.reshape(-1), weights, lambda at: "row {}, column {}".format(*pairs[at])
        )

    batches = map(batch_of, slices_of(len(entries.data), BATCH_SIZE))
    is_directed = not is_symmetric and settings.directed is not False
    return collect(batches, RowNumbering(matrix.shape[0]), is_directed)
