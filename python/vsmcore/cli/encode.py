"""vsmcore encode"""

import itertools
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import click
import msgspec
import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._cpu import format_vector_rows
from vsmcore._errors import DataError, SettingError
from vsmcore._loading import load, placed
from vsmcore._protocols import Encoder, ImageModel, MultilingualModel, class_names_of
from vsmcore.cli import kept_columns, output
from vsmcore.cli.cluster import Cluster, cluster_options
from vsmcore.cli.options import json_option, model_device_option, refuse_for, texts_options
from vsmcore.composition import Additive
from vsmcore.text.labelled import LabelledOptions, read_records
from vsmcore.text.sources import Records
from vsmcore.vectors import Vectors

Encoded = tuple[NDArray[np.float32], list[list[object]]]  # Vectors, and their kept values.


@click.command()
@click.argument("model")
@click.argument("texts", nargs=-1)
@click.option(
    "-o",
    "--output",
    "target",
    metavar="FILE",
    help="Write the vectors to a .npy matrix or a .vsm file. In a .vsm file, the keys are the "
    "--keep column or the line numbers.",
)
@click.option("--language", help="The language of the texts, for a bilingual model.")
@click.option(
    "--images",
    is_flag=True,
    help="Encode images: TEXTS are image files, a folder of them, or a .npy file of features.",
)
@kept_columns.keep_option
@texts_options
@model_device_option
@cluster_options
@json_option
def encode(
    model: str,
    texts: Sequence[str],
    target: str | None,
    language: str | None,
    images: bool,
    keep: Sequence[str],
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """Print a vector for each line, row or tree of TEXTS, or of standard input.

    MODEL may also be a static model's folder, or word vectors, which are added up.
    """
    cluster = Cluster.taken_from(reading)
    if target:
        if _files.suffix_of(target) not in (".npy", ".vsm"):
            raise SettingError(
                f"the output is a matrix; name a .npy file or a .vsm one, not {target}"
            )
        if _files.suffix_of(target) == ".vsm" and len(keep) > 1:
            raise SettingError("the keys of a .vsm file are one column; give --keep only that")
        _files.check_outputs([target], [model, *(texts or ["-"])])
    encoder = _open_encoder(model, device)
    if not isinstance(encoder, MultilingualModel):
        refuse_for("this model", language=language)
    elif not language:
        raise SettingError(f"give --language, of {', '.join(encoder.languages)}")
    if not isinstance(encoder, ImageModel):
        refuse_for("this model", images=images)

    def answers(work: Callable[[Any, Any], Any]) -> Iterable[Any]:
        if images:
            refuse_for("images", workers=cluster, keep=keep)
            return (work(encoder, path) for path in texts)
        options = LabelledOptions(**reading)
        read = partial(read_records, options=options, classes=class_names_of(encoder), keep=keep)
        return cluster.answers(encoder, work, read, texts)

    encoded = partial(_of_images, reading["encoding"]) if images else partial(_of_texts, language)
    if target:
        empty = _of_texts(language, encoder, Records([], []))
        save = _save_keyed if _files.suffix_of(target) == ".vsm" else _save
        save(itertools.chain([empty], answers(encoded)), target, keep, as_json)
        return
    for lines in answers(partial(_as_text, encoded, keep, as_json)):
        click.echo(lines.encode() if as_json else lines, nl=False)


def _open_encoder(path: str, device: str) -> Any:
    loaded = load(path)
    if not isinstance(loaded, Encoder):
        words = loaded.vectors if hasattr(type(loaded), "vectors") else loaded
        if not isinstance(words, Vectors):
            raise DataError(f"{path} holds {loaded._kind}, not a sentence model or word vectors")
        loaded = Additive().fit(words)
    return placed(loaded, device)


def _of_texts(language: str | None, encoder: Encoder, records: Records) -> Encoded:
    texts, kept = records
    return (encoder.encode(texts, language) if language else encoder.encode(texts)), kept


def _of_images(encoding: str, encoder: ImageModel, path: str) -> Encoded:
    return np.atleast_2d(encoder.encode_images(path, encoding=encoding)), []


def _as_text(
    encoded: Callable[[Any, Any], Encoded],
    keep: Sequence[str],
    as_json: bool,
    encoder: Encoder,
    batch: Records | str,
) -> str:
    vectors, kept = encoded(encoder, batch)
    lines = format_vector_rows([""] * len(vectors), np.ascontiguousarray(vectors, np.float32))
    rows = [line[1:] for line in lines.decode().splitlines()]
    if not as_json:
        return kept_columns.as_lines(rows, kept)
    lists = (f"[{row.replace(' ', ',')}]" for row in rows)
    if not keep:
        return kept_columns.as_lines(lists, [])
    return kept_columns.as_json_lines(({"vector": msgspec.Raw(one)} for one in lists), keep, kept)


def _save_keyed(
    batches: Iterable[Encoded], target: str, keep: Sequence[str], as_json: bool
) -> None:
    listed = list(batches)
    matrix = np.concatenate([vectors for vectors, _ in listed])
    if keep:
        names = [kept_columns.as_fields(values) for _, kept in listed for values in kept]
        vectors = _without_repeated_rows(names, matrix)
    else:
        vectors = Vectors(range(1, len(matrix) + 1), matrix)
    vectors.save(target)
    if as_json:
        output.print_json({"output": target, "n_texts": len(vectors), "dim": matrix.shape[1]})


def _without_repeated_rows(names: list[str], matrix: NDArray[np.float32]) -> Vectors:
    """A key may come again only with the same vector, up to the rounding of another batch."""
    first_rows: dict[str, int] = {}
    for row, name in enumerate(names):
        first = first_rows.setdefault(name, row)
        if first != row and not np.allclose(matrix[first], matrix[row], rtol=1e-4, atol=1e-6):
            raise DataError(
                f"texts {first + 1:,} and {row + 1:,} both have the key {name!r}, but differ; "
                "--keep a column with no repeats, or leave it out to number the texts"
            )
    if n_repeats := len(names) - len(first_rows):
        warnings.warn(
            f"left out {n_repeats:,} of the rows, which repeat an earlier one's key and vector",
            stacklevel=2,
        )
        matrix = matrix[list(first_rows.values())]
    return Vectors(list(first_rows), matrix)


def _save(batches: Iterable[Encoded], target: str, keep: Sequence[str], as_json: bool) -> None:
    """The kept values are printed, in the order of the matrix's rows.

    A .npy file starts with its shape, so the rows wait in a temporary file.
    """
    n_rows = 0
    dim = 0
    kept = []
    with _files.file_errors("write", "a temporary file"), tempfile.TemporaryFile() as rows:
        for vectors, own_kept in batches:
            rows.write(np.ascontiguousarray(vectors, np.float32).tobytes())
            n_rows += len(vectors)
            dim = vectors.shape[1]
            kept += own_kept
        rows.seek(0)
        with _files.write_whole(target) as stream:
            header = {"descr": "<f4", "fortran_order": False, "shape": (n_rows, dim)}
            np.lib.format.write_array_header_1_0(stream, header)
            shutil.copyfileobj(rows, stream, _files.BLOCK_BYTES)
    if not as_json:
        click.echo("".join(kept_columns.as_fields(values) + "\n" for values in kept), nl=False)
        return
    facts: dict[str, object] = {"output": target, "n_texts": n_rows, "dim": dim}
    if keep:
        facts["kept"] = [kept_columns.by_name(keep, values) for values in kept]
    output.print_json(facts)
