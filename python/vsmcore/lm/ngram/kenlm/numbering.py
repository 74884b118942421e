"""A model's words and n-grams as KenLM knows them. Both kinds of file are written from these."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import kenlm_word_hashes
from vsmcore._errors import DataError
from vsmcore.lm.lexicon import END, START, UNKNOWN
from vsmcore.lm.ngram.arpa import Arpa
from vsmcore.lm.ngram.levels import Floats, Level, Rows, owners_of
from vsmcore.lm.ngram.stores.dead_ends import marked
from vsmcore.vectors.keyed_matrix import writable_keys

Section = tuple[int, NDArray[np.generic]]  # An offset in the file, and what lies there.


@dataclass
class Unigrams:
    """In the order of KenLM's ids, where <unk> is 0 and <s> and </s> are two words."""

    words: list[bytes]
    hashes: NDArray[np.uint64]
    probabilities: Floats
    backoffs: Floats
    as_first_word: Rows  # KenLM's id for each of the lexicon's, whose `end` is <s> here
    as_last_word: Rows  # and </s> here.

    @classmethod
    def of(cls, model: Arpa, *, sorted_by_hash: bool) -> "Unigrams":
        keys = [*writable_keys(model.lexicon.vocabulary._keys), END, UNKNOWN, START]
        if any("\0" in key for key in keys):
            raise DataError("a KenLM binary cannot hold a word with a NUL character")
        words = [key.encode() for key in keys]
        hashes = kenlm_word_hashes(words)
        rows = np.argsort(hashes) if sorted_by_hash else model.unigram_order()
        unknown = model.lexicon.unknown
        rows = np.append([unknown], rows[rows != unknown])
        ids = np.argsort(rows).astype(np.uint32)
        as_first_word = ids[:-1].copy()
        as_first_word[model.lexicon.end] = ids[-1]

        probabilities, backoffs = model.unigram_values()
        # <s> takes over the bigrams of `end`, and </s> has none.
        n_bigrams = np.append(np.diff(model.levels[1].starts), np.uint32(0))
        n_bigrams[[model.lexicon.end, -1]] = 0, n_bigrams[model.lexicon.end]
        backoffs = marked(backoffs, np.append([0], n_bigrams).cumsum(dtype=np.uint32))
        return cls(
            [words[row] for row in rows.tolist()],
            hashes[rows],
            probabilities[rows],
            backoffs[rows],
            as_first_word,
            ids[:-1],
        )


class FirstWords:
    """KenLM's id of the first word of each n-gram of one order."""

    def __init__(self, ids: Rows, starts: Rows | None = None) -> None:
        """Without `starts`, where each word's n-grams start, the order is that of unigrams."""
        self._ids = ids
        self._starts = np.arange(len(ids) + 1, dtype=np.uint32) if starts is None else starts

    def of_next_order(self, level: Level) -> "FirstWords":
        return FirstWords(self._ids, level.starts[self._starts])

    def __getitem__(self, block: slice) -> Rows:
        return self._ids.take(owners_of(self._starts, block))


def backoffs_in(level: Level, longer: Level, block: slice) -> Floats:
    assert level.backoffs is not None
    return marked(level.backoffs[block], longer.starts[block.start : block.stop + 1])


def magnitude_bits(probabilities: Floats) -> Rows:
    """The bits of log probabilities, with the sign bit clear. One that is above 0 counts as 0."""
    bits: Rows = np.abs(np.minimum(probabilities, 0)).view(np.uint32)
    return bits
