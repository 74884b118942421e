"""From whatever a user gives as documents to a corpus, and the tags of each of its sentences."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._progress import Progress
from vsmcore._ragged import Ragged
from vsmcore.text import Corpus, Tokenizer, sources
from vsmcore.text.file_options import TABLE_FORMATS, FileOptions
from vsmcore.text.keys import Keys, is_integer, is_missing
from vsmcore.text.reading import TextData, as_corpus, source_of

_WHOLE_FLOAT = re.compile(r"-?[0-9]+\.0")

TagColumns = str | int | Sequence[str | int]


class Tags(NamedTuple):
    keys: Keys  # In the order in which they first occur.
    of_documents: Ragged  # Rows of `keys`.

    @classmethod
    def numbered(cls, n_documents: int) -> "Tags":
        offsets = np.arange(n_documents + 1, dtype=np.int64)
        return cls(Keys.of_integers(offsets[:-1]), Ragged(offsets[:-1], offsets))

    @classmethod
    def of(cls, tags: Iterable[Any]) -> "Tags":
        """Each item is a document's tag, or a list of its tags."""
        rows: dict[Any, int] = {}
        ids: list[int] = []
        lengths = []
        for number, item in enumerate(tags, 1):
            own = dict.fromkeys(_checked(tag, number) for tag in _listed(item))
            ids += [rows.setdefault(tag, len(rows)) for tag in own]
            lengths.append(len(own))
        if not rows:
            raise DataError("no document has a tag")
        if len({isinstance(tag, str) for tag in rows}) > 1:
            raise DataError("tags must be all strings or all integers; write the numbers with str")
        return cls(Keys.of(rows, Tokenizer()), Ragged.from_lengths(np.array(ids), lengths))

    def fingerprint(self) -> str:
        arrays = [*self.keys.arrays.values(), self.of_documents.ids, self.of_documents.offsets]
        return _storage.fingerprint_of(arrays)


def read_documents(
    documents: TextData,
    tags: Iterable[Any] | None,
    tag_columns: TagColumns | None,
    tokenizer: Tokenizer,
    options: FileOptions,
    threads: int | None,
    progress: bool | None,
) -> tuple[Corpus, Tags]:
    if isinstance(tags, str | Mapping):
        raise SettingError(
            "tags is a list with an item for each document; in a table, name them with tag_columns"
        )
    if tags is not None and tag_columns is not None:
        raise SettingError("give tags or tag_columns, not both")
    if hasattr(tags, "itertuples"):  # Iterating over a data frame gives its column names.
        tags = tags.itertuples(index=False)  # type: ignore[union-attr]
    found: list[Any] = []
    documents, names_files = source_of(documents)
    if tag_columns is not None:
        if not names_files:
            raise SettingError("tag_columns are for files; give other documents' tags as tags")
        documents = _texts_of_tables(documents, _listed(tag_columns), options, progress, found)
    else:
        documents = without_tags(documents, found)
    corpus = as_corpus(documents, tokenizer, options, threads=threads, progress=progress)
    if tags is None and not found:
        return corpus, Tags.numbered(len(corpus))
    read = Tags.of(found if tags is None else tags)
    if len(read.of_documents) != len(corpus):
        raise DataError(
            f"there are {len(corpus):,} documents, but tags for {len(read.of_documents):,}"
        )
    return corpus, read


def without_tags(documents: Any, found: list[Any]) -> Any:
    """The words of documents such as gensim's `TaggedDocument`. Other data is left as it is.

    Their tags are added to `found` as they are read.
    """
    if isinstance(documents, str | Mapping | Corpus) or not isinstance(documents, Iterable):
        return documents
    rest = iter(documents)
    head = list(itertools.islice(rest, 1))
    # A list, an array or a frame must stay one. Anything else may be readable only once.
    if not (isinstance(documents, list | tuple) or hasattr(documents, "shape")):
        documents = itertools.chain(head, rest)
    return _words_of(documents, found) if head and is_tagged(head[0]) else documents


def is_tagged(document: object) -> bool:
    return hasattr(document, "words") and hasattr(document, "tags")


def _words_of(documents: Iterable[Any], found: list[Any]) -> Iterator[Any]:
    for number, document in enumerate(documents, 1):
        if not is_tagged(document):
            raise DataError(f"document {number:,} lacks the words and tags that the first one has")
        found.append(document.tags)
        yield document.words


def _texts_of_tables(
    files: Any, columns: list[Any], options: FileOptions, progress: bool | None, found: list[Any]
) -> Iterator[Any]:
    """Tags from a file are strings, so that an id is the same key in CSV as in JSON Lines."""
    paths = sources.find_files(files)
    for path in paths:
        if options._format_of(path) not in TABLE_FORMATS:
            raise SettingError(f"{path} is read as plain text, which has no columns of tags")
    rows: list[list[object]] = []
    with Progress("reading", None, " documents", progress) as bar:
        for path in paths:
            for texts, kept in sources.read_records(path, options, list(map(str, columns))):
                rows += kept
                yield from texts.removesuffix("\n").split("\n") if isinstance(texts, str) else texts
                bar.advance(len(kept))
    by_column = map(_tags_in_column, zip(*rows, strict=True))
    found += (list(itertools.chain(*cells)) for cells in zip(*by_column, strict=True))


def _tags_in_column(cells: Iterable[object]) -> list[list[str]]:
    """pandas saves a column of integers that has a gap as floats, and may write the gap as NaN."""
    written = ((str(tag).strip() for tag in _listed(cell)) for cell in cells)
    tags = [[tag for tag in own if tag not in ("", "NaN")] for own in written]
    if all(map(_WHOLE_FLOAT.fullmatch, itertools.chain.from_iterable(tags))):
        return [[tag.removesuffix(".0") for tag in own] for own in tags]
    return tags


def _listed(item: Any) -> list[Any]:
    if isinstance(item, set | frozenset):  # Their order changes from process to process.
        return sorted(item, key=str)
    is_many = isinstance(item, Iterable) and not isinstance(item, str | bytes)
    return [tag for tag in (item if is_many else [item]) if not is_missing(tag)]


def _checked(tag: Any, number: int) -> Any:
    if isinstance(tag, float) and tag.is_integer():  # From a column of integers with a gap.
        return int(tag)
    if not (isinstance(tag, str) or is_integer(tag)):
        raise DataError(f"document {number:,} has the tag {tag!r}; a tag is a string or an integer")
    return tag
