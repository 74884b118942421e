"""vsmcore nearest, vsmcore analogy"""

import typing
from collections.abc import Sequence
from typing import Any

import click

from vsmcore import BilingualModel, Vectors
from vsmcore.cli import joint, output
from vsmcore.cli.options import device_option, json_option, open_model, options_of, with_config
from vsmcore.evaluation.result import shown
from vsmcore.text.keys import Key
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
@click.option("--texts", metavar="FILE", help="With a joint model, find lines of this file.")
@options_of(ReadOptions)
@device_option
@json_option
def nearest(
    model: str,
    words: Sequence[str],
    k: int,
    among: int | None,
    measure: Measure,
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

    A joint model finds words of another language, the images that are --given, or --texts.
    """
    keys: Sequence[Key] = words
    if joint.holds_joint_model(model):
        joint.refuse_for(
            "a joint model", among=among, contexts=contexts, **with_config(None, reading)
        )
        held = open_model(model, object, "", device)
        joint.refuse_for(
            "this model", measure=measure != "cosine" and not isinstance(held, BilingualModel)
        )
        lists = joint.neighbours(held, words, k, given, texts, languages, measure)
    else:
        joint.refuse_for("word vectors", languages=languages, given=given, texts=texts)
        vectors = Vectors.load(model, **reading).to(device)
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
