"""Counting under a memory budget: a sorted run on disk for each chunk of text, then their sum."""

import contextlib
import functools
import operator
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vsmcore._cpu import RowCounter
from vsmcore._progress import Progress
from vsmcore.backend.memory import require_workable_budget
from vsmcore.backend.parallel import in_parallel, runs_of
from vsmcore.backend.sparse import Sparse, sparse_rows
from vsmcore.text.spool import Spool
from vsmcore.words.counting.contexts import Chunk, Contexts

CsrRows = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]  # Lengths, columns and values.

# A third of the budget goes to a chunk of text, and a third to the rows that are being summed.
_BYTES_PER_TOKEN = 3 * 16
_BYTES_PER_ENTRY = 3 * 48
_MOST_ENTRIES = 1 << 20  # Few enough for Ctrl-C to take effect soon.
_MOST_TINY_CHUNKS = 200  # Summing them takes time that grows with the square of their number.


def count(contexts: Contexts, memory: int, threads: int, progress: bool | None) -> Sparse:
    """Counts are integers until the end, so they do not depend on the budget or the threads."""
    return _counted(contexts, memory, threads, progress, contexts.unit)


def count_units(contexts: Contexts, memory: int, threads: int) -> Sparse:
    """The same counts in multiples of 1 / `contexts.unit`, whose sums are exact."""
    return _counted(contexts, memory, threads, False, None)


def sum_of(*matrices: Sparse) -> Sparse:
    while len(matrices) > 1:  # In pairs, so that no entry is copied once for each matrix.
        pairs = (matrices[at : at + 2] for at in range(0, len(matrices), 2))
        matrices = tuple(functools.reduce(operator.add, pair) for pair in pairs)
    return matrices[0]


def joined(parts: Iterable[Sparse], unit: int, n_columns: int) -> Sparse:
    """Counts from consecutive rows of units."""
    return _matrix_of(map(_rows_in, parts), unit, n_columns)


def _rows_in(matrix: Sparse) -> CsrRows:
    return np.diff(matrix.indptr), matrix.indices, matrix.data


def _matrix_of(blocks: Iterable[CsrRows], unit: int | None, n_columns: int) -> Sparse:
    if unit:
        blocks = ((lengths, columns, counts / unit) for lengths, columns, counts in blocks)
    lengths, columns, values = _spooled(blocks, np.float64 if unit else np.int64)
    return sparse_rows(values, columns, np.append(0, lengths.cumsum()), n_columns)


def _counted(
    contexts: Contexts, memory: int, threads: int, progress: bool | None, unit: int | None
) -> Sparse:
    n_tokens = contexts.corpus.n_tokens
    n_columns = contexts.n_columns
    size = min(max(memory // _BYTES_PER_TOKEN, 1), contexts.most_tokens)
    if n_tokens > _MOST_TINY_CHUNKS * size:
        require_workable_budget(memory)
    entries = min(max(memory // _BYTES_PER_ENTRY // (threads + 1), 1), _MOST_ENTRIES)
    with Progress("counting", n_tokens, " words", progress) as bar:
        runs = (_rows_of(chunk, contexts, entries, threads, bar) for chunk in contexts.chunks(size))
        if n_tokens <= size:
            blocks = next(runs)
        else:
            blocks = _summed(runs, contexts.n_words, n_columns, entries, threads)
        return _matrix_of(blocks, unit, n_columns)


def _rows_of(
    chunk: Chunk, contexts: Contexts, entries: int, threads: int, bar: Progress
) -> Iterator[CsrRows]:
    sizes = contexts.n_words, contexts.n_columns, contexts.right_shift, chunk.n_old
    counter = RowCounter(chunk.words, chunk.contexts, contexts.weights, *sizes)
    places = counter.starts()
    most = np.minimum(np.diff(places) * max(2 * len(contexts.weights), 1), contexts.n_columns)
    parts = list(runs_of(np.append(0, most.cumsum()), entries))
    found = in_parallel(lambda rows: counter.count(rows.start, rows.stop), parts, threads)
    for rows, block in zip(parts, found, strict=True):
        bar.advance(int(places[rows.stop] - places[rows.start]))
        yield block


def _summed(
    runs: Iterator[Iterator[CsrRows]], n_rows: int, n_columns: int, entries: int, threads: int
) -> Iterator[CsrRows]:
    lengths, columns, counts = _spooled((block for run in runs for block in run), np.int64)
    lengths = lengths.reshape(-1, n_rows)
    next_entries = np.append(0, lengths.sum(axis=1).cumsum()[:-1])

    def parts() -> Iterator[list[Sparse]]:
        for rows in runs_of(np.append(0, lengths.sum(axis=0).cumsum()), entries):
            matrices = []
            for run, row_lengths in enumerate(lengths[:, rows]):
                offsets = np.append(0, row_lengths.cumsum())
                first = int(next_entries[run])
                next_entries[run] += offsets[-1]
                held = slice(first, int(next_entries[run]))
                matrices.append(sparse_rows(counts[held], columns[held], offsets, n_columns))
            yield matrices

    return in_parallel(lambda matrices: _rows_in(sum_of(*matrices)), parts(), threads)


def _spooled(blocks: Iterable[CsrRows], dtype: DTypeLike) -> list[NDArray[Any]]:
    with contextlib.ExitStack() as stack:
        spools = [stack.enter_context(Spool(kind)) for kind in (np.int64, np.int32, dtype)]
        for block in blocks:
            for spool, array in zip(spools, block, strict=True):
                spool.append(array)
        return [spool.array() for spool in spools]
