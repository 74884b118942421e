"""Map and reduce over a corpus's pieces, with the results partitioned by word."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray

from vsmcore._progress import Progress
from vsmcore.distributed.cluster import Ref, WorkerPool
from vsmcore.distributed.corpus import DistributedCorpus, Piece

TOKENS_PER_PART = 1 << 25


def word_ranges(counts: NDArray[np.int64], pool: WorkerPool) -> list[slice]:
    """Runs of words that have about equal shares of the text."""
    totals = counts.cumsum()
    n_parts = max(pool.workers, int(totals[-1]) // TOKENS_PER_PART)
    inner = np.searchsorted(totals, np.linspace(0, totals[-1], n_parts + 1)[1:-1])
    edges = np.unique([0, *inner, len(counts)]).tolist()
    return list(map(slice, edges, edges[1:]))


def map_and_reduce(
    corpus: DistributedCorpus,
    count: Callable[..., list[Any]],
    add: Callable[..., Any],
    n_parts: int,
    pool: WorkerPool,
    progress: bool | None,
) -> Iterator[Any]:
    """`count(piece)` gives `n_parts` results. This yields, for each, `add` of every piece's."""
    mapper = pool.task(_mapped, num_returns=n_parts + 1)
    shared = ray.put(count)
    reducer = pool.task(add)
    parts: list[list[Ref]] = []
    totals: list[Ref] = []
    with Progress("counting", len(corpus.pieces) + n_parts, " tasks", progress) as bar:
        running: list[Ref] = []

        def started(ref: Ref) -> None:
            running.append(ref)
            if len(running) == pool.workers:
                running[:] = ray.wait(running, fetch_local=False)[1]
            bar.advance(1)

        for piece in corpus.pieces:
            done, *results = mapper(shared, piece)
            parts.append(results)
            started(done)
        for same_words in zip(*parts, strict=True):
            totals.append(reducer(*same_words))
            started(totals[-1])
        parts.clear()
        while totals:
            yield ray.get(totals.pop(0))


def _mapped(count: Callable[..., list[Any]], piece: Piece) -> list[Any]:
    return [None, *count(piece)]
