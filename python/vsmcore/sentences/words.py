"""From a user's texts to ids, and from ids to vectors."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore.backend import Array
from vsmcore.nn.layers import Backward, Context
from vsmcore.nn.parameters import Parameters, uniform
from vsmcore.nn.tables import EmbeddingTable, PretrainedRows, embedding
from vsmcore.sentences.settings import ClassifierSettings
from vsmcore.text import Corpus, Tree, Vocabulary
from vsmcore.text.corpus import encode_iterable
from vsmcore.text.keys import Keys
from vsmcore.text.labelled import LabelledOptions, read_texts
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors import Vectors

UNKNOWN = "<unk>"
_FEW_TOKENS = 1000


class Texts(NamedTuple):
    """Text i is `ids[offsets[i]:offsets[i + 1]]`. An empty text is one unknown word."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    trees: list[Tree | None]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)


def listed_texts(texts: Any) -> list[Any]:
    if isinstance(texts, os.PathLike):
        return read_texts(texts, LabelledOptions())
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise SettingError(f"expected a list of texts, not {type(texts).__name__}")
    if hasattr(texts, "columns"):  # Iterating over a data frame gives its column names.
        raise SettingError("expected one column of a data frame, such as frame['text']")
    return [_tokens_of(text) for text in texts]


def _tokens_of(text: Any) -> Any:
    """Items are known by their names, so 7 and "7" are one word."""
    if isinstance(text, np.ndarray) and text.ndim == 1:
        text = text.tolist()
    if isinstance(text, str | bytes | Mapping) or not isinstance(text, Iterable):
        return text
    return [str(token) if isinstance(token, int | np.integer) else token for token in text]


def _sentences(texts: list[Any]) -> list[Any]:
    return [text._nodes.words if isinstance(text, Tree) else text for text in texts]


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int64]:
    """The places in all those runs, end to end."""
    ends = lengths.cumsum()
    return np.arange(ends[-1]) + (starts - ends + lengths).repeat(lengths)  # type: ignore[no-any-return]


@dataclasses.dataclass
class Words:
    """Ids are the vocabulary's, then `unknown`, then those of `others`.

    The others have pretrained vectors but were not in the training text, so they never change.
    """

    vocabulary: Vocabulary
    others: Vectors

    @classmethod
    def of(
        cls, texts: list[Any], settings: ClassifierSettings, pretrained: Vectors | None, dim: int
    ) -> tuple["Words", PretrainedRows | None]:
        vocabulary = Corpus.from_tokens(
            _sentences(texts),
            min_count=settings.min_count,
            max_vocabulary=settings.max_vocabulary,
            lowercase=settings.lowercase,
            split_punctuation=settings.split_punctuation,
        ).vocabulary
        tokenizer = vocabulary._keys.tokenizer
        if pretrained is None:
            return cls(
                vocabulary, Vectors._of(Keys.of([], tokenizer), np.zeros((0, dim), "f4"))
            ), None
        rows: dict[str, int] = {}
        for row, key in enumerate(map(str, pretrained.keys)):
            if (word := tokenizer._fold(key)) == key or word not in rows:
                rows[word] = row
        known = {id: rows.pop(word) for id, word in enumerate(vocabulary.keys) if word in rows}
        if not known:
            raise DataError("the vectors have no word of the vocabulary")
        matrix = pretrained._on_host()
        others = Vectors._of(Keys.of(rows, tokenizer), matrix[list(rows.values())])
        start = PretrainedRows(np.array(list(known)), matrix[list(known.values())])
        return cls(vocabulary, others), start

    @property
    def unknown(self) -> int:
        return len(self.vocabulary)

    @property
    def tokenizer(self) -> Tokenizer:
        return self.vocabulary._keys.tokenizer

    def key_of(self, word: int) -> str:
        if word == self.unknown:
            return UNKNOWN
        if word < self.unknown:
            return str(self.vocabulary.keys[word])
        return str(self.others.keys[word - self.unknown - 1])

    def encoded(self, texts: list[Any]) -> Texts:
        ids, offsets, found = encode_iterable(_sentences(texts), self.tokenizer)
        own = np.fromiter(map(self.id_of, found.keys), np.int32, len(found))[ids]
        is_empty = np.diff(offsets) == 0
        own = np.insert(own, offsets[:-1][is_empty], self.unknown)
        trees = [text if isinstance(text, Tree) else None for text in texts]
        return Texts(own, offsets + np.append(0, is_empty.cumsum()), trees)

    def id_of(self, word: str) -> int:
        if (row := self.vocabulary._keys.find(word)) is not None:
            return row
        row = self.others._keys.find(word)
        return self.unknown if row is None else self.unknown + 1 + row

    def arrays(self) -> _storage.Arrays:
        return self.vocabulary._arrays() | _storage.under("others.", self.others._arrays())

    @classmethod
    def from_stored(cls, stored: _storage.Stored) -> "Words":
        return cls(Vocabulary._from_stored(stored), Vectors._from_stored(stored.part("others.")))


class WordLayer:
    """Takes ids on the host."""

    def __init__(self, parameters: Parameters, words: Words, settings: ClassifierSettings) -> None:
        self._words, self._settings, self._xp = words, settings, parameters.device.xp
        self.table = EmbeddingTable(
            parameters, "input", words.unknown + 1, words.others.dim, uniform(0.1)
        )
        self.table.learned.is_penalized = not settings.freeze_vectors
        usual = 0.5 * min(int(words.vocabulary.counts.sum()) / _FEW_TOKENS, 1)
        self._rate = usual if settings.word_dropout is None else settings.word_dropout
        odds = self._rate / (1 - self._rate)
        self._drop_chances = odds / (odds + words.vocabulary.counts)
        self._look_up = embedding(self.table)

    def thinned(self, ids: NDArray[np.int32], context: Context) -> NDArray[np.int32]:
        """In training rare words often become unknown, so the model cannot learn texts by them."""
        if not (context.is_training and self._rate):
            return ids
        draws = np.random.default_rng(context.next_key()).random(len(ids))
        is_dropped = draws < self._drop_chances.take(ids, mode="clip")
        return np.where(is_dropped, np.int32(self._words.unknown), ids)

    def learned_ids(self, ids: NDArray[np.int32]) -> Array:
        return self._xp.asarray(np.minimum(ids, self._words.unknown))

    def __call__(self, ids: NDArray[np.int32], context: Context) -> tuple[Array, Backward]:
        unknown, xp = self._words.unknown, self._xp
        vectors, table_backward = self._look_up(self.learned_ids(ids), context)
        places = np.flatnonzero(ids > unknown)
        if len(places):
            others = self._words.others._on_host()[ids[places] - unknown - 1]
            vectors[xp.asarray(places)] = xp.asarray(others)

        def backward(gradient: Array) -> None:
            if self._settings.freeze_vectors:
                return
            if len(places):
                gradient[xp.asarray(places)] = 0
            table_backward(gradient)

        return vectors, backward
