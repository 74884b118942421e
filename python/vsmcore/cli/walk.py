"""vsmcore walk"""

import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

import click
import numpy as np

from vsmcore import Corpus, _files
from vsmcore._errors import DataError, SettingError, quoted
from vsmcore._ragged import Ragged
from vsmcore.backend.cores import useful_threads
from vsmcore.backend.parallel import in_parallel
from vsmcore.cli import output
from vsmcore.cli.options import (
    all_of,
    config_option,
    json_option,
    options_of,
    pick,
    quiet_option,
    with_config,
)
from vsmcore.text.file_options import FileOptions
from vsmcore.text.graphs.files import read_edges
from vsmcore.text.graphs.settings import GraphSettings, WalkSettings
from vsmcore.text.graphs.walks import checked, encode_walks
from vsmcore.text.keys import Keys

_FITS_IN_TEXT = re.compile(r"\S+", re.ASCII)

# With two dashes, since -q is short for --quiet.
bias_options = all_of(
    *(
        click.option(f"--{one.name}", default=one.default, show_default=True, help=one.help)
        for one in (GraphSettings._declared["p"], GraphSettings._declared["q"])
    )
)


@click.command()
@click.argument("edges", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    "target",
    metavar="FILE",
    help="A .vsm file holds a corpus, and any other name text. Default: print the text.",
)
@bias_options
@options_of(WalkSettings, without=("p", "q"))
@options_of(FileOptions, without=("column",))
@config_option
@quiet_option
@json_option
def walk(
    edges: Sequence[str],
    target: str | None,
    config: str | None,
    quiet: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Make DeepWalk or node2vec walks on the graph of EDGES: files, or - for a pipe.

    As text, each line is a walk, with spaces between its nodes.
    """
    started = time.perf_counter()
    values = with_config(config, options, WalkSettings, FileOptions)
    settings = pick(WalkSettings, values)
    if as_json and not target:
        raise SettingError("--json describes the file of walks; name one with -o")
    _files.check_outputs([target], [*edges, config])
    saves_corpus = target is not None and _files.suffix_of(target) == ".vsm"
    progress = False if quiet else None
    walks = walks_of(edges, settings, pick(FileOptions, values), progress, not saves_corpus)
    if target is None:
        for block in _as_text(walks, settings.threads):
            click.echo(block, nl=False)
        return
    if saves_corpus:
        walks.save(target)
    else:
        with _files.write_whole(target) as stream:
            for block in _as_text(walks, settings.threads):
                stream.write(block)
    seconds = time.perf_counter() - started
    if as_json:
        sizes = {
            "n_nodes": len(walks.vocabulary),
            "n_walks": len(walks),
            "n_tokens": walks.n_tokens,
        }
        facts = {"seconds": seconds, "settings": settings.get_params()}
        output.print_json({"output": target, **sizes, **facts})
    else:
        click.echo(f"{target}: {about_walks(walks)}, in {seconds:.1f} s")


def walks_of(
    paths: Sequence[str],
    settings: WalkSettings,
    options: FileOptions,
    progress: bool | None,
    writes_keys_as_text: bool,
) -> Corpus:
    """Nodes that the output could not hold are refused before the work starts."""
    if options.column is not None:
        raise SettingError("an edge has two columns or three; name them with --columns")
    name = _files.display_name(paths[0]) if len(paths) == 1 else "the graph"
    edges = checked(read_edges(paths, settings, options, progress), settings, name)
    if writes_keys_as_text:
        _require_no_spaces(edges.keys)
    return Corpus._of_walks(encode_walks(edges, settings, progress))


def about_walks(walks: Corpus) -> str:
    return f"{len(walks):,} walks over {len(walks.vocabulary):,} nodes"


def _require_no_spaces(keys: Keys) -> None:
    for key in [] if keys.are_integers else keys.in_order:
        if not _FITS_IN_TEXT.fullmatch(key):
            raise DataError(
                f"the node {quoted(key)} cannot be written where spaces separate nodes; "
                "write a .vsm file, which keeps any key"
            )


def _as_text(walks: Corpus, threads: int | None) -> Iterator[bytes]:
    names = [f"{key} ".encode(errors="backslashreplace") for key in walks.vocabulary.keys]
    letters = Ragged.from_lengths(np.frombuffer(b"".join(names), np.uint8), list(map(len, names)))

    def lines_of(block: Ragged) -> bytes:
        text = letters.take(block.ids)
        text.ids[text.offsets[block.offsets[1:]] - 1] = ord("\n")
        return text.ids.tobytes()

    return in_parallel(lines_of, walks._blocks(), useful_threads(threads))
