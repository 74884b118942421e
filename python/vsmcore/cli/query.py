"""vsmcore nearest, vsmcore analogy"""

import functools
import typing
from collections.abc import Sequence
from typing import Any

import click

from vsmcore import Vectors, _files
from vsmcore._errors import DataError, SettingError
from vsmcore._loading import is_static_model, load, placed
from vsmcore._protocols import Encoder, MultilingualModel, PairScorer
from vsmcore.cli import joint, kept_columns, output
from vsmcore.cli.documents import model_with_documents, query_for
from vsmcore.cli.model_files import class_in
from vsmcore.cli.options import (
    device_option,
    json_option,
    options_of,
    pick,
    refuse_for,
    split_each_at_commas,
)
from vsmcore.evaluation.result import shown
from vsmcore.text import file_options, sources
from vsmcore.text.file_options import FileOptions
from vsmcore.text.keys import Key
from vsmcore.text.tables import Text
from vsmcore.vectors import formats
from vsmcore.vectors.formats import ReadOptions
from vsmcore.vectors.measures import Measure
from vsmcore.vectors.search import AnalogyMethod
from vsmcore.vectors.vectors import Neighbours

Record = dict[str, Any]  # One result, as --json prints it.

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
    "--keep",
    metavar="A,B",
    multiple=True,
    callback=split_each_at_commas,
    help="With --texts, print these columns of the table before each text, by name or number.",
)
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
    keep: Sequence[str],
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
        settings = (k, given, languages, measure, options.encoding)
        if texts:
            candidates, kept = _read_texts(texts, options, keep)
            matches = joint.nearest_texts(encoder, words, candidates, *settings)
            records = [_text_records(best, candidates, keep, kept) for best in matches]
            _print_results(words, records, as_json)
            return
        refuse_for(
            "a search without --texts", format=options.format, column=options.column, keep=keep
        )
        lists = joint.nearest_words_or_images(encoder, words, *settings)
    else:
        refuse_for(
            "word vectors",
            languages=languages,
            given=given,
            texts=texts,
            keep=keep,
            column=reading["column"],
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
    _print_results(keys, list(map(_records, lists)), as_json)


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
        _print(_records(found))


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


def _read_texts(
    path: str, options: FileOptions, keep: Sequence[str]
) -> tuple[list[Text], list[list[object]]]:
    """The texts of a file, and each one's values in the columns to keep."""
    texts: list[Text] = []
    kept: list[list[object]] = []
    for block, values in sources.read_records(path, options, keep):
        texts += block.removesuffix("\n").split("\n") if isinstance(block, str) else block
        kept += values
    if not texts:
        raise DataError(f"{_files.display_name(path)} is empty")
    return texts, kept


def _records(found: Neighbours) -> list[Record]:
    return [{"key": key, "score": score} for key, score in found]


def _text_records(
    found: list[tuple[int, float]], texts: list[Text], keep: Sequence[str], kept: list[list[object]]
) -> list[Record]:
    records = []
    for row, score in found:
        record: Record = {"kept": kept_columns.by_name(keep, kept[row])} if keep else {}
        records.append(record | {"key": joint.as_line(texts[row]).strip(), "score": score})
    return records


def _print_results(queries: Sequence[Key], lists: list[list[Record]], as_json: bool) -> None:
    results = zip(queries, lists, strict=True)
    if as_json:
        output.print_json([{"query": key, "nearest": found} for key, found in results])
        return
    for key, found in results:
        if len(queries) > 1:
            click.echo(f"{key}:")
        _print(found, "  " if len(queries) > 1 else "")


def _print(records: list[Record], indent: str = "") -> None:
    rows = []
    for record in records:
        kept = map(kept_columns.as_field, record.get("kept", {}).values())
        rows.append([*kept, str(record["key"]), shown(record["score"])])
    output.print_table(rows, left_columns=len(rows[0]) - 1 if rows else 1, indent=indent)
