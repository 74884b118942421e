"""A text's vector: the weighted sum of its words' rows and their character n-grams'."""

import unicodedata
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore.joint.sentence_encoder.pieces import PieceIndex
from vsmcore.joint.word_table import WordTable
from vsmcore.nn.ngrams import Ngrams
from vsmcore.nn.parameters import Parameter, Parameters, uniform
from vsmcore.nn.tables import SummedEmbeddingTable
from vsmcore.text.keys import Keys
from vsmcore.text.word_index import OpenLines, WordIndex

# Saved models weigh unseen words by these, so they are part of the file format.
_LENGTH_EXPONENT = -0.35
_NUMBER_WEIGHT = 1.6
_PUNCTUATION_WEIGHT = 0.25


@dataclass(frozen=True)
class Pooling:
    """Without `normalizes` a vector is the mean. The word with the id `ignored` does not count."""

    dim: int
    normalizes: bool = True
    ignored: int | None = None


class EncoderNetwork:
    def __init__(
        self, words: Keys, ngrams: Ngrams | None, pooling: Pooling, parameters: Parameters
    ) -> None:
        self.words = words
        self.ngrams = ngrams
        self.pooling = pooling
        self.parameters = parameters
        self.device = parameters.device
        index = WordIndex(words, len(words))
        if words.tokenizer.mode == "huggingface":
            index = PieceIndex(words, pooling.ignored)
        # Rows have a variance of 1, so that one learning rate suits them and the log weights.
        self.table = WordTable(
            parameters,
            "words",
            index,
            len(words),
            ngrams,
            pooling.dim,
            uniform(3**0.5),
            usual_weights,
        )
        table = self.table.words
        assert isinstance(table, SummedEmbeddingTable)
        assert table.log_weights
        self.rows: Parameter = table.learned
        self.log_weights: Parameter = table.log_weights

    @classmethod
    def inside(cls, stored: _storage.Stored, parameters: Parameters) -> "EncoderNetwork":
        pooling = stored.record("pooling", Pooling)
        words = Keys.from_stored(stored)
        ngrams = Ngrams.inside(stored)
        are_words = not (words.are_integers or words.tokenizer._is_subword)
        if pooling.dim < 1 or not len(words) or (ngrams and not are_words):
            raise stored.damaged("its sizes are out of range")
        return cls(words, ngrams, pooling, parameters)

    def rebuilt(self, parameters: Parameters) -> "EncoderNetwork":
        return EncoderNetwork(self.words, self.ngrams, self.pooling, parameters)

    def contents(self) -> _storage.Contents:
        records, arrays = self.ngrams.contents() if self.ngrams else ({}, {})
        records |= {"tokenizer": self.words.tokenizer, "pooling": self.pooling}
        return records, arrays | self.words.arrays

    def encode(self, blocks: list[OpenLines]) -> NDArray[np.float32]:
        vectors = self.table.sums_of(blocks, self.pooling.normalizes)
        if not self.pooling.normalizes:
            lengths = np.concatenate([block.lines.lengths for block in blocks])
            vectors /= np.maximum(lengths, 1)[:, None]
        return vectors


def usual_weights(words: Keys, n_ngrams: NDArray[np.int64]) -> NDArray[np.float32]:
    """Long words count little more than short ones, numbers more, and punctuation less."""
    by_kind = [
        1.0 if word.isalpha() else _weight_of_kind(word) for word in map(str, words.in_order)
    ]
    return np.asarray(by_kind * np.maximum(n_ngrams, 1.0) ** _LENGTH_EXPONENT, np.float32)


def _weight_of_kind(word: str) -> float:
    if any(map(str.isdigit, word)):
        return _NUMBER_WEIGHT
    is_punctuation = all(unicodedata.category(letter)[0] == "P" for letter in word)
    return _PUNCTUATION_WEIGHT if is_punctuation else 1.0
