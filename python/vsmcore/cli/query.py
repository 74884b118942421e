"""vsmcore nearest, vsmcore analogy"""

import functools
import typing
from collections.abc import Sequence
from typing import Any

import click

from vsmcore import Vectors
from vsmcore._errors import SettingError
from vsmcore._loading import is_static_model, load, placed
from vsmcore._protocols import Encoder, MultilingualModel, PairScorer
from vsmcore.cli import joint, output
from vsmcore.cli.documents import model_with_documents, query_for
from vsmcore.cli.model_files import class_in
from vsmcore.cli.options import device_option, json_option, options_of, pick, refuse_for
from vsmcore.evaluation.result import shown
from vsmcore.text import file_options, sources
from vsmcore.text.file_options import FileOptions
from vsmcore.text.keys import Key
from vsmcore.vectors import formats
from vsmcore.vectors.formats import ReadOptions
from vsmcore.vectors.measures import Measure
from vsmcore.vectors.search import AnalogyMethod
from vsmcore.vectors.vectors import Neighbours

_k_option = click.option("-k", default=10, show_default=True, help="Number of results to list.")
_among_option = click.option(
    "--among",
    type=int,
    help="Search only the first N keys, which are usually the most frequent words.",
)


@click.command()
@click.argument("model")
@click.argument("words", nargs=-1, required=True)
@_k_option
@_among_option
@click.option(
    "--among-key",
    metavar="KEY",
    multiple=True,
    help="Search only among the keys given with this option. May be repeated.",
)
@click.option(
    "--among-file",
    metavar="FILE",
    help="Search only among the keys in this file, which has one on each line.",
)
@click.option(
    "--exclude", metavar="KEY", multiple=True, help="Never list this key. May be repeated."
)
@click.option(
    "--exclude-file",
    metavar="FILE",
    help="Never list the keys in this file, which has one on each line.",
)
@click.option(
    "--measure",
    type=click.Choice([*typing.get_args(Measure), "csls"]),
    default="cosine",
    show_default=True,
    help="The similarity or distance. csls is for bilingual models.",
)
@click.option(
    "--contexts",
    is_flag=True,
    help="List each word's highest-weighted contexts in place of its neighbours.",
)
@click.option("--exact", is_flag=True, help="Search exactly, even if the file has an index.")
@joint.languages_option
@joint.given_option
@click.option("--texts", metavar="FILE", help="Find the nearest lines of this file instead.")
@click.option(
    "--documents",
    is_flag=True,
    help="List a doc2vec model's documents. Each of WORDS is then a tag, or else a new text.",
)
@options_of(ReadOptions, without=["format", "encoding"])
@options_of(FileOptions, without=["format"])
@click.option(
    "--format",
    type=click.Choice([*typing.get_args(formats.Format), *typing.get_args(file_options.Format)]),
    help="The format of the file of vectors, or of --texts. Default: detected.",
)
@device_option
@json_option
def nearest(
    model: str,
    words: Sequence[str],
    k: int,
    among: int | None,
    among_key: Sequence[str],
    among_file: str | None,
    exclude: Sequence[str],
    exclude_file: str | None,
    measure: Any,
    contexts: bool,
    exact: bool,
    languages: list[str] | None,
    given: str | None,
    texts: str | None,
    documents: bool,
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """List the nearest neighbours of each of WORDS.

    With --texts, a model that encodes texts lists the nearest lines of that file. A bilingual model
    lists words of another language, and an image-text model lists images from --given.
    """
    keys: Sequence[Key] = words
    key_options = {
        "among_key": among_key,
        "among_file": among_file,
        "exclude": exclude,
        "exclude_file": exclude_file,
    }
    if among is not None and (among_key or among_file):
        raise SettingError("give either --among, which is a count, or --among-key and --among-file")
    if contexts:
        refuse_for("--contexts", **key_options)
    kind = Encoder if is_static_model(model) else class_in(model)
    has_word_vectors = hasattr(kind, "vectors") and not issubclass(kind, PairScorer)
    if issubclass(kind, Encoder) and (texts or not has_word_vectors):
        refuse_for(
            "a joint model" if issubclass(kind, PairScorer) else "a search of texts",
            among=among,
            contexts=contexts,
            documents=documents,
            limit=reading["limit"],
            errors=reading["errors"] != "strict",
            **key_options,
        )
        if not issubclass(kind, MultilingualModel):
            refuse_for("this model", measure=measure != "cosine")
        encoder = placed(load(model), device)
        options = pick(FileOptions, reading)
        lists = joint.neighbours(encoder, words, k, given, texts, languages, measure, options)
    else:
        refuse_for(
            "word vectors", languages=languages, given=given, texts=texts, column=reading["column"]
        )
        if documents:
            refuse_for("--documents", contexts=contexts, limit=reading["limit"])
            doc2vec = model_with_documents(model)
            vectors = doc2vec.document_vectors.to(device)
        else:
            vectors = Vectors.load(model, **pick(ReadOptions, reading).get_params()).to(device)
        keys = [vectors._keys.as_typed(word) for word in words]
        if contexts:
            lists = [vectors.strongest_contexts(key, k) for key in keys]
        else:
            chosen = _given_keys(vectors, among_key, among_file, reading["encoding"])
            search = functools.partial(
                vectors.nearest,
                k=k,
                among=among if chosen is None else chosen,
                exclude=_given_keys(vectors, exclude, exclude_file, reading["encoding"]),
                measure=measure,
                exact=exact,
            )
            if documents:
                lists = [search(query_for(doc2vec, word)) for word in words]
            else:
                lists = search(keys)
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
    help="The analogy method: 3CosAdd or 3CosMul.",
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


def _given_keys(
    vectors: Vectors, typed: Sequence[str], path: str | None, encoding: str
) -> list[Key] | None:
    """Those that were typed and those of a file. An empty file gives no keys, and not None."""
    if not typed and path is None:
        return None
    words = list(typed)
    if path is not None:
        blocks = sources.read_lines(path, FileOptions(format="lines", encoding=encoding))
        lines = (line.removesuffix("\r") for block in blocks for line in block.split("\n"))
        words += filter(None, lines)
    return [vectors._keys.as_typed(word) for word in words]


def _records(found: Neighbours) -> list[dict[str, object]]:
    return [{"key": key, "score": score} for key, score in found]


def _print(found: Neighbours, indent: str = "") -> None:
    output.print_table([[str(key), shown(score)] for key, score in found], indent=indent)
