"""gensim's ways of giving documents with tags, and the rows that it gives the tags."""

import numbers
import os
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore._ragged import Ragged
from vsmcore.backend.memory import require_memory
from vsmcore.compat.gensim.embeddings import sentences
from vsmcore.compat.gensim.embeddings.errors import TokenTypeError
from vsmcore.compat.gensim.embeddings.table import KeyedTable, with_random_rows
from vsmcore.text import Corpus
from vsmcore.text.encoding import require_sentences

_BYTES_PER_KEY = 60


class TaggedDocument(NamedTuple):
    """A list of words, and a list of tags. A tag that is an integer is a row of `dv`."""

    words: Any
    tags: Any

    def __str__(self) -> str:
        return f"{type(self).__name__}<{self.words}, {self.tags}>"


class TaggedLineDocument:
    """Each line of a file, with its number as its tag. Training reads such a file natively."""

    def __init__(self, source: PathLike | IO[Any]) -> None:
        self.source = source

    def __iter__(self) -> Iterator[TaggedDocument]:
        for number, words in enumerate(sentences.words_of_lines(self.source)):
            yield TaggedDocument(words, [number])


class TaggedBrownCorpus:
    """The sentences of `BrownCorpus`, each with a tag that names its file and its line."""

    def __init__(self, dirname: PathLike) -> None:
        self.dirname = dirname

    def __iter__(self) -> Iterator[TaggedDocument]:
        for name, words in sentences.brown_sentences(self.dirname):
            yield TaggedDocument(words, [name])


class TaggedCorpus(Corpus):
    def __init__(self, corpus: Corpus, tags: list[Any], of_documents: Ragged) -> None:
        """`tags` are distinct, and `of_documents` has indices into them."""
        super().__init__(*corpus._encoded)
        self.tags = tags
        self.of_documents = of_documents


def tagged_corpus_of(documents: Any, corpus_file: PathLike | None) -> TaggedCorpus:
    sentences.require_one_source(documents, corpus_file)
    is_file = sentences.reads_as(documents, TaggedLineDocument)
    if is_file and isinstance(documents.source, str | os.PathLike):
        corpus_file = documents.source
    if corpus_file is not None:
        corpus = sentences.corpus_of_files(corpus_file)
        offsets = np.arange(len(corpus) + 1)
        return TaggedCorpus(corpus, list(range(len(corpus))), Ragged(offsets[:-1], offsets))
    require_sentences(documents)
    indices: dict[Any, int] = {}
    ids: list[int] = []
    lengths: list[int] = []

    def words_of(documents: Iterable[Any]) -> Iterator[Any]:
        for number, document in enumerate(documents, 1):
            try:
                words = document.words
                own = dict.fromkeys(document.tags)
            except (AttributeError, TypeError):
                raise TokenTypeError(
                    f"document {number:,} is not a TaggedDocument of words and a list of tags"
                ) from None
            ids.extend([indices.setdefault(tag, len(indices)) for tag in own])
            lengths.append(len(own))
            yield words

    corpus = sentences.corpus_of_tokens(words_of(documents))
    return TaggedCorpus(corpus, list(indices), Ragged.from_lengths(np.array(ids, int), lengths))


def add_tags(dv: KeyedTable, corpus: TaggedCorpus, seed: list[int] | None) -> None:
    """Every integer up to the highest has a row, and other tags follow. Old vectors are kept."""
    positions = [int(tag) for tag in corpus.tags if isinstance(tag, numbers.Integral)]
    if min(positions, default=0) < 0:
        raise DataError(f"a tag that is an integer is a row, so it cannot be {min(positions)}")
    n_old_positions = len(dv) - len(dv.key_to_index)
    n_positions = max(max(positions, default=-1) + 1, n_old_positions)
    names = (tag for tag in corpus.tags if not isinstance(tag, numbers.Integral))
    named = dict.fromkeys([*dv.index_to_key[n_old_positions:], *names])
    n_rows = n_positions + len(named)
    n_bytes = n_rows * (4 * dv.vector_size + _BYTES_PER_KEY)
    require_memory(n_bytes, f"the vectors of {n_rows:,} tags", "write large numbers with str")
    old_rows = np.arange(len(dv))
    old_rows[n_old_positions:] += n_positions - n_old_positions
    dv.allocate_vecattrs()
    old_columns = dv.expandos
    dv.index_to_key = [*range(n_positions), *named]
    dv.key_to_index = {tag: row for row, tag in enumerate(named, n_positions)}
    dv.expandos = {}
    dv.allocate_vecattrs(list(old_columns), [column.dtype for column in old_columns.values()])
    for name, column in old_columns.items():
        dv.expandos[name][old_rows] = column
    if len(dv.vectors):
        vectors = with_random_rows(None, (n_rows, dv.vector_size), seed)
        vectors[old_rows] = dv.vectors
        dv.vectors = vectors
    tags = rows_of_tags(dv, corpus)
    dv.allocate_vecattrs(["word_count", "doc_count"], [np.int64, np.int64])
    np.add.at(dv.expandos["word_count"], tags.ids, np.diff(corpus.offsets).repeat(tags.lengths))
    np.add.at(dv.expandos["doc_count"], tags.ids, 1)


def rows_of_tags(dv: KeyedTable, corpus: TaggedCorpus) -> Ragged:
    """For each document. As in gensim, a tag that has no row is left out."""
    tags = (int(tag) if isinstance(tag, bool) else tag for tag in corpus.tags)
    rows = np.array([dv.get_index(tag, -1) for tag in tags], np.int64)[corpus.of_documents.ids]
    return corpus.of_documents.with_ids(rows).where(rows >= 0)
