"""Groups of near-duplicates: the connected components of cosine >= threshold.

Matrix products or an index propose pairs. Each is checked by `Search.cosines`, and joins its two
groups at once, so no list of all the matching pairs is ever held.
"""

import math

import numpy as np
from numpy.typing import NDArray

from vsmcore._progress import Progress
from vsmcore._settings import Setting
from vsmcore.backend import Array, Device, allowed_cores
from vsmcore.backend.cores import blas_threads
from vsmcore.backend.parallel import slices_of
from vsmcore.vectors.candidates import Rows
from vsmcore.vectors.graph import Graph
from vsmcore.vectors.groups import Groups
from vsmcore.vectors.keyed_rows import KeyedRows
from vsmcore.vectors.search import Search

_THRESHOLD = Setting(None, "", above=0, at_most=1, name="threshold", type=float)
_TOLERANCE = 2e-6  # The rounding of `Search.cosines`, which sums pairwise.
_LEAST_COSINE = 1e-30  # However low the threshold, rows at right angles do not match.
_CELLS_PER_PASS = 1 << 17
_PAIRS_PER_CHECK = 1024
_LEAST_PROPOSALS = 16  # For each row, whatever the index's effort.
_PROPOSALS_PER_CALL = 1 << 15  # For each thread. Ctrl-C waits for them.


def near_duplicates(
    table: KeyedRows, threshold: float, exact: bool, progress: bool | None
) -> list[Rows]:
    threshold = _THRESHOLD.checked(threshold)
    finder = _Finder(table._search, table._device, len(table), threshold, progress)
    rows = table._search.nonzero_rows()
    with blas_threads(None), table._device.active():
        if len(rows) and (graph := table._graph_unless(exact)):
            finder.join_by_index(graph, rows)
        else:
            finder.join_exactly(rows)
    return finder.groups.of_two_or_more()


class _Finder:
    def __init__(
        self, search: Search, device: Device, n_rows: int, threshold: float, progress: bool | None
    ) -> None:
        self._search = search
        self._device = device
        self._progress = progress
        self._least_match = max(threshold - _TOLERANCE, _LEAST_COSINE)
        self._least_proposal = max(self._least_match - search.product_error, _LEAST_COSINE)
        self.groups = Groups(n_rows)

    def join_exactly(self, rows: Rows, others: Rows | None = None) -> None:
        """Compares `rows` with each other, each pair once, and with `others`."""
        if not len(rows):
            return
        blocks = self._blocks_of(rows)
        other_blocks = [] if others is None else self._blocks_of(others)
        n_pairs = (len(rows) ** 2 + sum(len(block) ** 2 for block in blocks)) // 2
        n_pairs += len(rows) * sum(map(len, other_blocks))
        with Progress("comparing", n_pairs, " pairs", self._progress) as bar:
            for number, block in enumerate(blocks):
                cosines_of = self._search.cosines_against(block)
                for other in blocks[number:] + other_blocks:
                    if not self._are_one_group(other, block):
                        self._join_block(other, block, cosines_of(other))
                    bar.advance(len(other) * len(block))

    def join_by_index(self, graph: Graph, rows: Rows) -> None:
        """Joins each row to the matches that the index lists, and then makes up for two faults.

        A crowded row may have more matches than its list holds. A lost row is not in its own list,
        so the index is unlikely to lead to it from any other.
        """
        count = min(max(graph.effort, _LEAST_PROPOSALS), graph.n_rows)
        threads = allowed_cores()
        step = threads * max(1, _PROPOSALS_PER_CALL // count)
        is_crowded = np.zeros(len(rows), bool)
        is_lost = np.zeros(len(rows), bool)
        with Progress("searching", len(rows), " vectors", self._progress) as bar:
            for part in slices_of(len(rows), step):
                own = rows[part]
                proposed, cosines = graph.proposals(self._search, own, count, threads)
                is_near = cosines >= self._least_proposal
                # The best of every row come first. Most of the rest then need no check.
                ranks, queries = np.nonzero(is_near.T)
                self._join_matches(own[queries], proposed[queries, ranks])
                # The index ranks by rounded vectors, so a list that is half full may miss some.
                is_crowded[part] = 2 * is_near.sum(axis=1) > count
                is_lost[part] = ~is_crowded[part] & (proposed != own[:, None]).all(axis=1)
                bar.advance(len(own))
        self.join_exactly(rows[is_crowded])  # A row with room has listed its crowded matches.
        self.join_exactly(rows[is_lost], rows[~is_lost])

    def _blocks_of(self, rows: Rows) -> list[Rows]:
        """A group's rows stay together, since two blocks within one group need no products."""
        rows = rows[np.argsort(self.groups.roots(rows), kind="stable")]
        return [rows[part] for part in slices_of(len(rows), math.isqrt(self._device.block_floats))]

    def _are_one_group(self, left: Rows, right: Rows) -> bool:
        roots = self.groups.roots(np.concatenate([left, right]))
        return bool((roots == roots[0]).all())

    def _join_block(self, left: Rows, right: Rows, cosines: Array) -> None:
        """Only the rows of `cosines` that have a proposal leave the device."""
        is_far = cosines < self._least_proposal
        hits = np.flatnonzero(~self._device.to_host(is_far.all(axis=1)))
        if not len(hits):
            return
        is_near: NDArray[np.bool_] = ~self._device.to_host(is_far[self._device.xp.asarray(hits)])
        # In a large group, each row's first pair spares the checks of all its others.
        self._join_matches(left[hits], right[is_near.argmax(axis=1)])
        for part in slices_of(len(hits), max(1, _CELLS_PER_PASS // len(right))):
            own = left[hits[part]]
            is_apart = self.groups.roots(own)[:, None] != self.groups.roots(right)
            rows, columns = np.divmod(np.flatnonzero(is_near[part] & is_apart), len(right))
            self._join_matches(own[rows], right[columns])

    def _join_matches(self, left: Rows, right: Rows) -> None:
        for part in slices_of(len(left), _PAIRS_PER_CHECK):
            first, second = self.groups.apart(left[part], right[part])
            if len(first):
                is_match = self._search.cosines(first, second) >= self._least_match
                self.groups.join(first[is_match], second[is_match])
