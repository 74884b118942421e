"""vsmcore nearest, vsmcore analogy"""

import typing
from collections.abc import Sequence
from typing import Any

import click

from vsmcore import Vectors
from vsmcore._loading import from_stored, placed
from vsmcore._protocols import Encoder, MultilingualModel, PairScorer
from vsmcore.cli import joint, output
from vsmcore.cli.options import device_option, json_option, options_of, pick
from vsmcore.evaluation.result import shown
from vsmcore.text import file_options
from vsmcore.text.file_options import FileOptions
from vsmcore.text.keys import Key
from vsmcore.vectors import formats
from vsmcore.vectors.formats import ReadOptions
from vsmcore.vectors.measures import Measure
from vsmcore.vectors.search import AnalogyMethod
from vsmcore.vectors.vectors import Neighbours

_k_option = click.option("-k", default=10, show_default=True, help="How many to list.")
_among_option = click.option("--among", type=int, help="Search only this many of the first keys.")


@click.command()
@click.argument("model")
@click.argument("words", nargs=-1, required=True)
@_k_option
@_among_option
@click.option(
    "--measure",
    type=click.Choice([*typing.get_args(Measure), "csls"]),
    default="cosine",
    show_default=True,
)
@click.option("--contexts", is_flag=True, help="List each word's strongest contexts instead.")
@click.option("--exact", is_flag=True, help="Search every row, though the file has an index.")
@joint.languages_option
@joint.given_option
@click.option("--texts", metavar="FILE", help="Find the nearest lines of this file instead.")
@options_of(ReadOptions, without=["format", "encoding"])
@options_of(FileOptions, without=["format"])
@click.option(
    "--format",
    type=click.Choice([*typing.get_args(formats.Format), *typing.get_args(file_options.Format)]),
    help="The format of the vectors' file, or of --texts. Default: what the file shows.",
)
@device_option
@json_option
def nearest(
    model: str,
    words: Sequence[str],
    k: int,
    among: int | None,
    measure: Any,
    contexts: bool,
    exact: bool,
    languages: list[str] | None,
    given: str | None,
    texts: str | None,
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """List the words nearest to each of WORDS.

    A model that encodes texts finds the nearest of --texts. A joint model also finds words of
    another language, or the images that are --given.
    """
    keys: Sequence[Key] = words
    stored = joint.stored_in(model)
    kind = joint.class_of(stored)
    has_word_vectors = hasattr(kind, "vectors") and not issubclass(kind, PairScorer)
    if stored and issubclass(kind, Encoder) and (texts or not has_word_vectors):
        joint.refuse_for(
            "a joint model" if issubclass(kind, PairScorer) else "a search of texts",
            among=among,
            contexts=contexts,
            limit=reading["limit"],
            errors=reading["errors"] != "strict",
        )
        if not issubclass(kind, MultilingualModel):
            joint.refuse_for("this model", measure=measure != "cosine")
        encoder = placed(from_stored(stored), device)
        options = pick(FileOptions, reading)
        lists = joint.neighbours(encoder, words, k, given, texts, languages, measure, options)
    else:
        joint.refuse_for(
            "word vectors", languages=languages, given=given, texts=texts, column=reading["column"]
        )
        vectors = Vectors.load(model, **pick(ReadOptions, reading).get_params()).to(device)
        keys = [vectors._keys.as_typed(word) for word in words]
        if contexts:
            lists = [vectors.strongest_contexts(key, k) for key in keys]
        else:
            lists = vectors.nearest(keys, k, among=among, measure=measure, exact=exact)
    results = list(zip(keys, lists, strict=True))
    if as_json:
        output.print_json([{"query": key, "nearest": _records(found)} for key, found in results])
        return
    for key, found in results:
        if len(keys) > 1:
            click.echo(f"{key}:")
        _print(found, "  " if len(keys) > 1 else "")


@click.command()
@click.argument("model")
@click.argument("a")
@click.argument("b")
@click.argument("c")
@_k_option
@click.option(
    "--method",
    type=click.Choice(typing.get_args(AnalogyMethod)),
    default="add",
    show_default=True,
    help="3CosAdd or 3CosMul.",
)
@_among_option
@options_of(ReadOptions)
@device_option
@json_option
def analogy(
    model: str,
    a: str,
    b: str,
    c: str,
    k: int,
    method: AnalogyMethod,
    among: int | None,
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """A is to B as C is to what? For example: man king woman"""
    vectors = Vectors.load(model, **reading).to(device)
    query = [vectors._keys.as_typed(word) for word in (a, b, c)]
    found = vectors.analogy(query[0], query[1], query[2], k, method=method, among=among)
    if as_json:
        output.print_json({"query": query, "answers": _records(found)})
    else:
        _print(found)


def _records(found: Neighbours) -> list[dict[str, object]]:
    return [{"key": key, "score": score} for key, score in found]


def _print(found: Neighbours, indent: str = "") -> None:
    output.print_table([[str(key), shown(score)] for key, score in found], indent=indent)
