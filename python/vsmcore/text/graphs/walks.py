"""From a graph in any form to its random walks, as ids that are ordered by frequency."""

import itertools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._cpu import Walker, count_visits
from vsmcore._errors import DataError
from vsmcore._progress import Progress
from vsmcore._ragged import Ragged
from vsmcore.backend.cores import useful_threads
from vsmcore.backend.parallel import in_parallel, slices_of
from vsmcore.text.encoding import Encoded, renumber_by_count
from vsmcore.text.file_options import FileOptions
from vsmcore.text.graphs.edges import Edges
from vsmcore.text.graphs.files import read_edges
from vsmcore.text.graphs.objects import edges_of
from vsmcore.text.graphs.settings import GraphSettings, WalkSettings
from vsmcore.text.keys import Keys
from vsmcore.text.spool import RaggedSpool
from vsmcore.text.vocabulary import Vocabulary

_STEPS_PER_CALL = 1 << 18  # Ctrl-C is heard between calls.

Starts = tuple[int, NDArray[np.int32]]  # The number of the first walk, and where each one starts.


def as_edges(
    graph: Any, settings: GraphSettings, options: FileOptions, progress: bool | None
) -> Edges:
    """A string or a Path is a file, and so is each in a list of Paths."""
    if isinstance(graph, Iterator):  # Such as the Paths of folder.glob.
        head = list(itertools.islice(graph, 1))
        graph = itertools.chain(head, graph)
    else:
        head = list(graph[:1]) if isinstance(graph, list | tuple) else []
    is_file = isinstance(graph, str | os.PathLike)
    if is_file or (head and isinstance(head[0], os.PathLike)):
        edges = read_edges(graph, settings, options, progress)
    else:
        edges = edges_of(graph, settings)
    return checked(edges, settings, _files.display_name(graph) if is_file else "the graph")


def checked(edges: Edges, settings: GraphSettings, name: str) -> Edges:
    if len(edges.ends) == 0:
        raise DataError(
            f"{name} has no edges" + ("" if edges.weights is None else " above weight 0")
        )
    if settings.weighted and edges.weights is None:
        raise DataError(f"{name} has no weights; leave out --weighted (weighted=)")
    return edges


def encode_walks(edges: Edges, settings: WalkSettings, progress: bool | None) -> Encoded:
    """Every node is in the vocabulary, since walks start from each."""
    n_nodes = len(edges.keys)
    counts = np.zeros(n_nodes, np.int64)
    with (
        RaggedSpool() as spool,
        Progress("walking", n_nodes * settings.walks, " walks", progress) as bar,
    ):
        for walks in _walks(edges, settings):
            count_visits(walks.ids, counts)
            spool.append(walks)
            bar.advance(len(walks))
        text = spool.ragged()
    order = renumber_by_count(text.ids, counts)
    return Encoded(text, Vocabulary(_reordered(edges.keys, order), counts[order]))


def _walks(edges: Edges, settings: WalkSettings) -> Iterator[Ragged]:
    threads = useful_threads(settings.threads)
    n_nodes = len(edges.keys)
    walker = Walker(
        edges.ends, edges.weights, n_nodes, edges.is_directed, settings.p, settings.q, threads
    )
    random = np.random.default_rng(settings.seed)
    key = int(random.integers(2**64, dtype=np.uint64))

    def walk_from(starts: Starts) -> Ragged:
        first_number, first_nodes = starts
        nodes = np.empty((len(first_nodes), settings.length), np.int32)
        lengths = np.empty(len(first_nodes), np.int64)
        walker.walk(first_nodes, first_number, key, nodes, lengths)
        return Ragged.from_lengths(nodes.reshape(-1)[: lengths.sum()], lengths)

    return in_parallel(walk_from, _starts(n_nodes, settings, random), threads, ahead=threads)


def _starts(n_nodes: int, settings: WalkSettings, random: np.random.Generator) -> Iterator[Starts]:
    """Each round starts a walk from every node, in an order of its own."""
    walks_per_call = max(_STEPS_PER_CALL // settings.length, 1)
    nodes = np.arange(n_nodes, dtype=np.int32)
    for rounds in slices_of(settings.walks, max(walks_per_call // n_nodes, 1)):
        starts = random.permuted(np.tile(nodes, (rounds.stop - rounds.start, 1)), axis=1).ravel()
        for part in slices_of(len(starts), walks_per_call):
            yield rounds.start * n_nodes + part.start, starts[part]


def _reordered(keys: Keys, order: NDArray[np.int64]) -> Keys:
    if keys.are_integers:
        return Keys.of_integers(keys.arrays["keys.integers"][order])
    return Keys.of(map(keys.in_order.__getitem__, order.tolist()), keys.tokenizer)
