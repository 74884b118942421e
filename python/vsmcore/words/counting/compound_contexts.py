"""Contexts made of several parts. A first pass finds those that are frequent enough to keep."""

import abc
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore.backend.parallel import slices_of
from vsmcore.text import Corpus, conllu
from vsmcore.text.keys import Keys
from vsmcore.text.reading import as_corpus
from vsmcore.text.sources import find_files
from vsmcore.text.spool import Spool
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.words.counting.contexts import BREAK, Chunk, Contexts, Cooccurrences, TokenSpans

_BLOCK = 1 << 20
_BEFORE = -1  # In place of a word before the start of the sentence.
_AFTER = -2


def hashes_of(rows: NDArray[Any]) -> NDArray[np.uint64]:
    """Among a hundred million distinct rows, two collide once in some thousands of corpora."""
    hashes = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        hashes = (hashes + column.astype(np.uint64) + np.uint64(3)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def keys_of(*parts: dict[int, str]) -> Keys:
    names = {column: name for part in parts for column, name in part.items()}
    return Keys.of([names[column] for column in range(len(names))], Tokenizer())


class ContextCounts(NamedTuple):
    """Distinct contexts, by their hashes, and how often each occurs."""

    hashes: NDArray[np.uint64]
    counts: NDArray[Any]

    def joined(self, *others: "ContextCounts") -> "ContextCounts":
        hashes, counts = map(np.concatenate, zip(self, *others, strict=True))
        hashes, places = np.unique(hashes, return_inverse=True)
        return ContextCounts(hashes, np.bincount(places, counts))

    def at_least(self, min_count: int) -> "ContextCounts":
        if not (is_kept := self.counts >= min_count).any():
            raise DataError(f"no context reaches min_count={min_count}; lower it or add text")
        return ContextCounts(self.hashes[is_kept], self.counts[is_kept])


class CompoundContexts(Contexts):
    """Its columns are the contexts given to `keep`, the most frequent first."""

    def count_contexts(self) -> ContextCounts:
        frequencies = ContextCounts(np.zeros(0, np.uint64), np.zeros(0))
        for part in slices_of(self.corpus.n_tokens, _BLOCK):
            new = hashes_of(self._occurrences(part)[1])
            frequencies = frequencies.joined(ContextCounts(new, np.ones(len(new))))
        return frequencies

    def keep(self, frequencies: ContextCounts) -> None:
        self._hashes = frequencies.hashes
        self.n_columns = len(frequencies.hashes)
        self._columns = np.argsort(np.argsort(-frequencies.counts, kind="stable")).astype(np.int32)

    def keep_frequent(self, min_count: int) -> "CompoundContexts":
        self.keep(self.count_contexts().at_least(min_count))
        self.keys = keys_of(self.names())
        return self

    def names(self) -> dict[int, str]:
        """The names of the columns that occur in this corpus."""
        names = {}
        is_named = np.zeros(self.n_columns + 1, bool)
        is_named[BREAK] = True
        for part in slices_of(self.corpus.n_tokens, _BLOCK):
            parts = self._occurrences(part)[1]
            columns, firsts = np.unique(self._columns_of(parts), return_index=True)
            for column, first in np.column_stack([columns, firsts])[~is_named[columns]].tolist():
                names[column] = self._name_of(parts[first].tolist())
            is_named[columns] = True
        return names

    @abc.abstractmethod
    def _occurrences(self, part: slice) -> tuple[NDArray[np.int32], NDArray[Any]]:
        """Words, and a row with the parts of each one's context."""

    @abc.abstractmethod
    def _name_of(self, parts: list[int]) -> str: ...

    def chunks(self, size: int) -> Iterator[Chunk]:
        for part in slices_of(self.corpus.n_tokens, size):
            words, parts = self._occurrences(part)
            yield Chunk(self.without_rare(words), self._columns_of(parts))

    def _columns_of(self, parts: NDArray[Any]) -> NDArray[np.int32]:
        hashes = hashes_of(parts)
        places = np.searchsorted(self._hashes, hashes) % len(self._hashes)
        return np.where(self._hashes[places] == hashes, self._columns[places], np.int32(BREAK))


class Patterns(CompoundContexts):
    """The words around a slot, named as in `the_*_of`."""

    def __init__(self, corpus: Corpus, window: int) -> None:
        super().__init__(corpus)
        self._window_size = window

    def around(self, spans: TokenSpans) -> Cooccurrences:
        columns = self._columns_of(self._beside(spans))
        numbers = np.flatnonzero(columns != BREAK)
        return numbers, columns[numbers], np.ones(len(numbers))

    def _occurrences(self, part: slice) -> tuple[NDArray[np.int32], NDArray[Any]]:
        places = np.arange(part.start, part.stop)
        return self.corpus.ids[part], self._beside(TokenSpans(places, places + 1))

    def _beside(self, spans: TokenSpans) -> NDArray[np.int32]:
        ids = self.corpus.ids
        offsets = self.corpus.offsets
        lines = self.sentences_at(spans.starts)
        left = spans.starts[:, None] + np.arange(-self._window_size, 0)
        right = spans.ends[:, None] + np.arange(self._window_size)
        return np.hstack([
            np.where(left >= offsets[lines, None], ids.take(left, mode="clip"), _BEFORE),
            np.where(right < offsets[lines + 1, None], ids.take(right, mode="clip"), _AFTER),
        ])  # fmt: skip

    def _name_of(self, parts: list[int]) -> str:
        keys = self.corpus._all_words.keys
        marks = {_BEFORE: "<s>", _AFTER: "</s>"}
        words = [marks.get(word) or str(keys[word]) for word in parts]
        return "_".join([*words[: self._window_size], "*", *words[self._window_size :]])


class Parses:
    """For each token of `corpus`: the offset to its head, or 0, and the number of its relation."""

    def __init__(self, source: Any, tokenizer: Tokenizer, encoding: str, lemmas: bool) -> None:
        self._relations: dict[str, int] = {}
        with Spool(np.int32) as spool:
            sentences = self._read(find_files(source), encoding, lemmas, spool)
            self.corpus = as_corpus(sentences, tokenizer)
            self.arcs = spool.array().reshape(-1, 2)
        self.relations = list(self._relations)

    def _read(
        self, paths: list[PathLike], encoding: str, lemmas: bool, arcs: Spool
    ) -> Iterator[list[str]]:
        for path in paths:
            for sentence in conllu.read_sentences(path, encoding):
                numbered = enumerate(sentence, 1)
                arcs.append(np.array([self._arc(number, token) for number, token in numbered]))
                yield [token.lemma if lemmas else token.word for token in sentence]

    def _arc(self, number: int, token: conllu.Token) -> tuple[int, int]:
        relation = self._relations.setdefault(token.relation, len(self._relations))
        offset = token.head - number if token.head else 0
        return offset, relation


class Arcs(CompoundContexts):
    """A head has the context `nsubj>cat`, and its dependent has `nsubj<purrs`."""

    def __init__(self, corpus: Corpus, arcs: NDArray[np.int32], relations: list[str]) -> None:
        """A relation's id is the checksum of its name, so every shard of a corpus agrees."""
        super().__init__(corpus)
        checksums = [zlib.crc32(name.encode()) for name in relations]
        self._arcs = arcs
        self._relations = dict(zip(checksums, relations, strict=True))
        self._checksums = np.array(checksums, np.int64)

    def around(self, spans: TokenSpans) -> Cooccurrences:
        raise SettingError("a phrase has no dependency arcs of its own; count windows or patterns")

    def _occurrences(self, part: slice) -> tuple[NDArray[np.int32], NDArray[Any]]:
        distances, relations = self._arcs[part].T
        linked = np.flatnonzero(distances)
        places = part.start + linked
        kinds = 2 * self._checksums[relations[linked]]
        heads = self.corpus.ids[places + distances[linked]]
        dependents = self.corpus.ids[places]
        parts = np.concatenate([kinds, kinds + 1]), np.concatenate([dependents, heads])
        return np.concatenate([heads, dependents]), np.column_stack(parts)

    def _name_of(self, parts: list[int]) -> str:
        relation, is_up = divmod(parts[0], 2)
        word = self.corpus._all_words.keys[parts[1]]
        arrow = "<" if is_up else ">"
        return f"{self._relations[relation]}{arrow}{word}"
