"""Parallel text: files or sentences by language, or the columns of a table."""

import itertools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError, quoted
from vsmcore._files import PathLike
from vsmcore.joint import texts
from vsmcore.text import Corpus, sources
from vsmcore.text.file_options import FileOptions
from vsmcore.text.reading import as_corpus
from vsmcore.text.tables import Table
from vsmcore.text.tokenizer import Tokenizer

DOCUMENT = "document"  # In place of a language, it names each line's document.

Parallel = Mapping[str, Any] | Iterable[Mapping[str, Any]] | PathLike


class Aligned(NamedTuple):
    """Two languages of one corpus. Document i is `rows[documents[i]:documents[i + 1]]`."""

    languages: tuple[str, str]
    sides: tuple[Corpus, Corpus]
    rows: NDArray[np.intp]
    documents: NDArray[np.int64] | None


def corpora_in(
    data: Any, languages: Sequence[str] | None, options: FileOptions
) -> list[Mapping[str, Any]]:
    if isinstance(data, str | os.PathLike):
        if not languages or isinstance(languages, str):
            raise SettingError(f"name the columns of {data} that are languages, as in ['en', 'de']")
        return [_columns_of(Table(data, options), languages)]
    corpora = list(data) if isinstance(data, Iterable) and not isinstance(data, Mapping) else [data]
    if not corpora or not all(
        isinstance(one, Mapping) and len(one.keys() - {DOCUMENT}) > 1 for one in corpora
    ):
        raise SettingError("expected texts by language, as in {'en': english, 'de': german}")
    if not all(isinstance(name, str) for name in itertools.chain(*corpora)):
        raise SettingError("languages are named by strings")
    return corpora


def aligned_in(
    corpus: Mapping[str, Any],
    tokenizer_of: Callable[[str], Tokenizer],
    options: FileOptions,
    pivot: str | None,
) -> list[Aligned]:
    sides = {
        name: as_corpus(data, tokenizer_of(name), options)
        for name, data in corpus.items()
        if name != DOCUMENT
    }
    sizes = {
        f"{name} ({texts.name_of(corpus[name], 'a list')})": len(side)
        for name, side in sides.items()
    }
    documents = (
        _document_numbers(corpus[DOCUMENT], options.encoding) if DOCUMENT in corpus else None
    )
    texts.require_aligned(sizes if documents is None else sizes | {DOCUMENT: len(documents)})
    if pivot is not None and pivot not in sides:
        raise DataError(f"the pivot {quoted(pivot)} is not among {', '.join(sides)}")
    found = []
    for a, b in itertools.combinations(sides, 2):
        if pivot in (None, a, b):
            rows = texts.whole_pairs(
                f"{a} and {b}", *(np.diff(sides[name].offsets) for name in (a, b))
            )
            edges = (
                None
                if documents is None
                else np.append(np.unique(documents[rows], return_index=True)[1], len(rows))
            )
            found.append(Aligned((a, b), (sides[a], sides[b]), rows, edges))
    return found


def _columns_of(table: Table, names: Sequence[str]) -> dict[str, list[object]]:
    columns: dict[str, list[object]] = {name: [] for name in names}
    for place, values, _ in table.rows(list(columns)):
        for name, value in zip(columns, values, strict=True):
            columns[name].append(value if name == DOCUMENT else table.text_of(value, place, name))
    return columns


def _document_numbers(names: Any, encoding: str) -> NDArray[np.int64]:
    """Lines in a row that have the same name are one document."""
    if isinstance(names, str | os.PathLike):
        names = "".join(sources.read_lines(names, FileOptions(encoding=encoding))).splitlines()
    names = [str(name).strip() for name in names]
    return np.cumsum(
        [a != b for a, b in zip(names[:1] + names, names, strict=False)], dtype=np.int64
    )
