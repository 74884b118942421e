"""Edges from files."""

import functools
import itertools
import json
from collections.abc import Callable, Iterable, Iterator

from vsmcore import _files
from vsmcore._decoding import check_encoding
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._progress import Progress
from vsmcore.text import parquet, sources
from vsmcore.text.file_options import FileOptions
from vsmcore.text.graphs.columns import choose_columns
from vsmcore.text.graphs.edge_lists import EdgeListFile
from vsmcore.text.graphs.edges import BATCH_SIZE, EdgeBatch, Edges, collect, interleaved
from vsmcore.text.graphs.nodes import ObjectNumbering, TextNumbering
from vsmcore.text.graphs.settings import GraphSettings
from vsmcore.text.lines import HEAD_SIZE
from vsmcore.text.tables import Table

OnRead = Callable[[int], object]

_NETWORKX = "read it with NetworkX, and pass the graph to Corpus.from_graph"
_REMEDY_BY_SUFFIX = {
    ".gexf": _NETWORKX,
    ".gml": _NETWORKX,
    ".graphml": _NETWORKX,
    ".adjlist": _NETWORKX,
    ".mtx": "read it with scipy.io.mmread, and pass the matrix to Corpus.from_graph",
    ".npy": "read it with numpy.load, and pass the array to Corpus.from_graph",
    ".npz": "read it with scipy.sparse.load_npz, and pass the matrix to Corpus.from_graph",
    ".vsm": "saved walks are a corpus, which models read as it is",
    ".xlsx": "save it as CSV",
}


def read_edges(
    source: PathLike | Iterable[PathLike],
    settings: GraphSettings,
    options: FileOptions,
    progress: bool | None,
) -> Edges:
    """All the files make one graph."""
    check_encoding(options.encoding)
    if options.format == "conllu":
        raise SettingError("edges are in lines, csv, tsv, jsonl or parquet, not in conllu")
    paths = sources.find_files(source)
    for path in paths:
        if remedy := _REMEDY_BY_SUFFIX.get(_files.suffix_of(path)):
            raise DataError(f"{_files.display_name(path)} is not an edge list; {remedy}")
    have_types = {options._format_of(path) in ("jsonl", "parquet") for path in paths}
    if len(have_types) > 1:
        raise DataError("the files of a graph must be all text, or all JSON Lines and Parquet")
    numbering = ObjectNumbering() if any(have_types) else TextNumbering()
    with Progress("reading", sources.total_bytes(paths), "B", progress) as bar:
        files = (_batches_of(path, settings, options, bar.advance) for path in paths)
        return collect(itertools.chain.from_iterable(files), numbering, bool(settings.directed))


def _batches_of(
    path: PathLike, settings: GraphSettings, options: FileOptions, on_read: OnRead
) -> Iterator[EdgeBatch]:
    if options._format_of(path) == "parquet":
        return _parquet_batches(path, settings, on_read)
    if options._format_of(path) == "jsonl":
        return _json_batches(Table(path, options, on_read), settings)
    return EdgeListFile(path, options, on_read).batches(settings)


def _json_batches(table: Table, settings: GraphSettings) -> Iterator[EdgeBatch]:
    """A record may leave keys out, so the columns are those of the whole first batch."""
    rows = table.rows([])
    keys: list[str] = []
    while batch := list(itertools.islice(rows, BATCH_SIZE)):
        records = [json.loads(row.line) for row in batch]
        if not keys:
            names = list(dict.fromkeys(itertools.chain.from_iterable(records)))
            head = [list(map(record.get, names)) for record in records[:HEAD_SIZE]]
            keys = [names[at] for at in choose_columns(names, head, settings, table.name)]
        sources, targets, *weights = ([one.get(key) for one in records] for key in keys)
        places = [row.place for row in batch]
        yield EdgeBatch(
            interleaved(sources, targets), weights[0] if weights else None, places.__getitem__
        )


def _parquet_batches(
    path: PathLike, settings: GraphSettings, on_read: OnRead
) -> Iterator[EdgeBatch]:
    """A column at a time, which is many times quicker than a `Table`'s rows."""
    name = _files.display_name(path)

    def place_of(n_above: int, index: int) -> str:
        return f"{name}, row {n_above + index + 1}"

    with parquet.open_file(path, on_read) as file:
        chosen: list[int] = []
        n_above = 0
        for batch in file.iter_batches(BATCH_SIZE):
            if not chosen:
                head = [list(row.values()) for row in batch.slice(0, HEAD_SIZE).to_pylist()]
                chosen = choose_columns(batch.schema.names, head, settings, name)
            sources, targets, *weights = (batch.column(at).to_pylist() for at in chosen)
            yield EdgeBatch(
                interleaved(sources, targets),
                weights[0] if weights else None,
                functools.partial(place_of, n_above),
            )
            n_above += len(batch)
