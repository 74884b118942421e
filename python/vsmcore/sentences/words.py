"""A classifier's words: their ids, and their vectors."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._caching import cached_property
from vsmcore._ragged import Ragged
from vsmcore.backend import Array
from vsmcore.backend.nn_kernels import DropoutMask
from vsmcore.nn.convolution import Segments
from vsmcore.nn.layers import Backward, Context
from vsmcore.nn.parameters import Parameters, uniform
from vsmcore.nn.tables import EmbeddingTable, embedding
from vsmcore.sentences.settings import ClassifierSettings
from vsmcore.sentences.subwords import ResidentSpellings, Spellings, SubwordIndex, SubwordLayer
from vsmcore.text import Corpus, Tree, Vocabulary
from vsmcore.text.keys import Keys
from vsmcore.text.reading import as_corpus
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.text.word_index import WordIndex
from vsmcore.vectors import Vectors
from vsmcore.vectors.pretrained import rows_by_token

UNKNOWN = "<unk>"
_FEW_TOKENS = 1000
_WORD_DROPOUT = 0.5
_WORD_DROPOUT_WITH_SUBWORDS = 0.9  # A dropped word keeps its n-grams.
_NO_MASK = DropoutMask()


class EncodedTexts(NamedTuple):
    """In a model's own ids. An empty text is one unknown word."""

    words: Ragged
    trees: list[Tree | None]
    spellings: Spellings | None = None  # For a model with subwords.


def trees_among(texts: list[Any] | Corpus) -> list[Tree | None]:
    if isinstance(texts, Corpus):
        return [None] * len(texts)
    return [text if isinstance(text, Tree) else None for text in texts]


def _is_one_line(texts: list[Any]) -> bool:
    return len(texts) == 1 and type(texts[0]) is str and texts[0].isprintable()


@dataclasses.dataclass
class InputVocabulary:
    """Ids are the vocabulary's, then `unknown`, then those of `others`.

    The others have pretrained vectors but were not in the training text, so they never change.
    """

    vocabulary: Vocabulary
    others: Vectors
    subwords: SubwordIndex | None = None

    @classmethod
    def of(cls, vocabulary: Vocabulary, pretrained: Vectors | None, dim: int) -> "InputVocabulary":
        tokenizer = vocabulary.tokenizer
        if pretrained is None:
            no_vectors = np.zeros((0, dim), np.float32)
            return cls(vocabulary, Vectors._of(Keys.of([], tokenizer), no_vectors))
        rows = rows_by_token(pretrained, vocabulary)
        for word in vocabulary.keys:
            rows.pop(word, None)
        matrix = pretrained._host_rows(np.array(list(rows.values()), np.int64))
        return cls(vocabulary, Vectors._of(Keys.of(rows, tokenizer), matrix))

    @property
    def unknown(self) -> int:
        return len(self.vocabulary)

    @property
    def tokenizer(self) -> Tokenizer:
        return self.vocabulary.tokenizer

    def key_of(self, word: int) -> str:
        if word == self.unknown:
            return UNKNOWN
        if word < self.unknown:
            return str(self.vocabulary.keys[word])
        return str(self.others.keys[word - self.unknown - 1])

    def encoded(
        self, texts: list[Any] | Corpus, trees: list[Tree | None] | None = None
    ) -> EncodedTexts:
        spellings = None
        if self.subwords:
            lines, spellings = self._with_spellings(texts)
        else:
            lines = self._index.read(texts)
        words = lines
        if len(self.others):  # Makes room for `unknown`, which the index puts last.
            ids = np.where(lines.ids < self.unknown, lines.ids, lines.ids + 1)
            ids[lines.ids == self._index.unknown] = self.unknown
            words = lines.with_ids(ids)
        lengths = lines.lengths
        if not lengths.all():
            ids = np.insert(words.ids, lines.offsets[:-1][lengths == 0], self.unknown)
            words = Ragged.from_lengths(ids, np.maximum(lengths, 1))
        trees = trees or trees_among(texts)
        if self.tokenizer._phrases:  # A parse no longer fits once some of its leaves are joined.
            pairs = zip(trees, lengths, strict=True)
            trees = [tree if tree and len(tree.words) == n else None for tree, n in pairs]
        return EncodedTexts(words, trees, spellings)

    def _with_spellings(self, texts: list[Any] | Corpus) -> tuple[Ragged, Spellings]:
        """The texts in the index's ids, and their own words. An empty text's word is `""`."""
        rows = self._index.keys.rows
        # For one text, a corpus would take longer to make than the network takes to run.
        if isinstance(texts, list) and _is_one_line(texts):
            words = self.tokenizer.tokenize(texts[0])
            lines = Ragged.from_lengths(np.arange(len(words), dtype=np.int32), [len(words)])
        else:
            corpus = as_corpus(texts, self.tokenizer, known=rows)
            words = list(map(str, corpus._all_words.keys))
            lines = Ragged.concatenate(corpus._blocks())
        ids = lines.ids
        if not lines.lengths.all():
            ids = np.insert(ids, lines.offsets[:-1][lines.lengths == 0], len(words))
        index_ids = np.array([rows.get(word, self._index.unknown) for word in words], np.int32)
        spellings = Spellings(ids, Keys.of([*words, ""], self.tokenizer))
        return lines.with_ids(index_ids[lines.ids]), spellings

    @cached_property
    def _index(self) -> WordIndex:
        keys = self.vocabulary._keys
        if len(self.others):
            keys = Keys.of([*keys.in_order, *self.others.keys], self.tokenizer)
        return WordIndex(keys, unknown=len(keys))

    def contents(self) -> _storage.Contents:
        records, arrays = self.subwords.contents() if self.subwords else ({}, {})
        arrays |= self.vocabulary._arrays() | _storage.under("others.", self.others._arrays())
        return records | {"tokenizer": self.tokenizer}, arrays

    @classmethod
    def from_stored(cls, stored: _storage.Stored) -> "InputVocabulary":
        vocabulary = Vocabulary._from_stored(stored)
        others = Vectors._from_stored(stored.part("others."))
        return cls(vocabulary, others, SubwordIndex.inside(stored))


class ResidentIds(NamedTuple):
    """Ids on a device. Those above `unknown` are renumbered for the rows of `others`."""

    ids: Array
    others: Array | None
    spellings: ResidentSpellings | None


class WordLayer:
    """Takes ids on the host, or runs of `ResidentIds`. Only runs can have subwords."""

    def __init__(
        self, parameters: Parameters, words: InputVocabulary, settings: ClassifierSettings
    ) -> None:
        self._words = words
        self._settings = settings
        self._device = parameters.device
        self._xp = parameters.device.xp
        self.table = EmbeddingTable(
            parameters, "input", words.unknown + 1, words.others.dim, uniform(0.1)
        )
        self.table.learned.is_penalized = not settings.frozen
        self._subwords = None
        usual_rate = _WORD_DROPOUT
        if words.subwords:
            self._subwords = SubwordLayer(parameters, words.subwords, words.others.dim)
            usual_rate = _WORD_DROPOUT_WITH_SUBWORDS
        usual_rate *= min(int(words.vocabulary.counts.sum()) / _FEW_TOKENS, 1)
        self._rate = usual_rate if settings.word_dropout is None else settings.word_dropout
        odds = self._rate / (1 - self._rate)
        chances = odds / (odds + words.vocabulary.counts)
        self._drop_chances = np.append(chances, chances[-1:] if len(chances) else [0])
        self._look_up = embedding(self.table)

    def vectors(self) -> NDArray[np.float32]:
        """Of the vocabulary's words, with their n-grams added."""
        own: NDArray[np.float32] = self._device.to_host(self.table.rows.value)[:-1]
        if not self._subwords:
            return own
        return own + self._subwords.sums_on_host(self._words.vocabulary._keys)

    def with_word_dropout(self, ids: NDArray[np.int32], context: Context) -> NDArray[np.int32]:
        """In training rare words often become unknown, so the model cannot learn texts by them."""
        if not (context.is_training and self._rate):
            return ids
        draws = np.random.default_rng(context.next_key()).random(len(ids))
        is_dropped = draws < self._drop_chances.take(ids, mode="clip")
        return np.where(is_dropped, np.int32(self._words.unknown), ids)

    def learned_ids(self, ids: NDArray[np.int32]) -> Array:
        return self._xp.asarray(np.minimum(ids, self._words.unknown))

    def __call__(self, ids: NDArray[np.int32], context: Context) -> tuple[Array, Backward]:
        unknown = self._words.unknown
        xp = self._xp
        vectors, table_backward = self._look_up(self.learned_ids(ids), context)
        other_rows = np.flatnonzero(ids > unknown)
        if len(other_rows):
            others = self._words.others._on_host()[ids[other_rows] - unknown - 1]
            vectors[xp.asarray(other_rows)] = xp.asarray(others)

        def backward(gradient: Array) -> None:
            if self._settings.frozen:
                return
            if len(other_rows):
                gradient[xp.asarray(other_rows)] = 0
            table_backward(gradient)

        return vectors, backward

    def resident(self, texts: EncodedTexts) -> ResidentIds:
        """Of the pretrained vectors, only those that the ids need go to the device."""
        upload = self._device.upload
        ids = texts.words.ids
        spellings = None
        if self._subwords and texts.spellings:
            spellings = self._subwords.resident(texts.spellings)
        first_other = self._words.unknown + 1
        if not len(self._words.others) or not (is_other := ids >= first_other).any():
            return ResidentIds(upload(ids), None, spellings)
        needed, rows = np.unique(ids[is_other], return_inverse=True)
        ids = ids.copy()
        ids[is_other] = first_other + rows
        others = self._words.others._on_host()[needed - first_other]
        return ResidentIds(upload(ids), upload(np.asarray(others, np.float32)), spellings)

    def of_runs(
        self, words: ResidentIds, starts: Array, tokens: Segments, context: Context
    ) -> tuple[Array, Backward]:
        """The vectors of sentences that begin at `starts`, with word dropout in training."""
        run = self._device.run
        rows = self.table.rows
        learned_ids = self._xp.empty(tokens.n_rows, np.int32)
        vectors = self._xp.empty((tokens.n_rows, self.table.dim), rows.value.dtype)
        is_dropping = context.is_training and self._rate
        dropping = (self._resident_chances, context.next_key()) if is_dropping else (None, 0)
        sources = tokens.offsets, starts, words.ids, rows.value, words.others
        run("look_up_words", *sources, *dropping, learned_ids, vectors)
        subwords_backward = None
        if self._subwords and words.spellings:
            sums, subwords_backward = self._subwords.of_runs(words.spellings, starts, tokens)
            vectors += sums

        def backward(gradient: Array) -> None:
            if subwords_backward:
                subwords_backward(gradient)
            if not self._settings.frozen:
                run("spread_dropout", _NO_MASK, gradient, learned_ids, rows.gradient, rows.touched)

        return vectors, backward

    @cached_property
    def _resident_chances(self) -> Array:
        return self._device.upload(self._drop_chances.astype(np.float32))
