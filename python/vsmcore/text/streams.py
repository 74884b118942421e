"""Sentences as one stream of tokens to predict, with a token for the end of each."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError
from vsmcore._ragged import Ragged, ranges
from vsmcore.backend.parallel import runs_of

BLOCK_TOKENS = 1 << 22
_SCAN_TOKENS = 1 << 16
_CUTS_PER_SENTENCE = 0.01


class TokenStream(NamedTuple):
    tokens: NDArray[np.int32]
    positions: NDArray[np.int32]  # How many tokens of the same sentence come before each.
    end: int  # The id of the end of a sentence, which also stands before the start.
    # In running text, the tokens at which documents start. Those before the first go on from the
    # previous stream. With None, each sentence stands alone.
    document_starts: NDArray[np.intp] | None = None

    @classmethod
    def of(cls, text: Ragged, end: int) -> "TokenStream":
        sizes = text.lengths + 1
        starts = (text.offsets[:-1] + np.arange(len(text))).astype(np.int32)
        positions = np.arange(len(text.ids) + len(text), dtype=np.int32) - starts.repeat(sizes)
        return cls(np.insert(text.ids, text.offsets[1:], end), positions, end)

    def history(self, indices: NDArray[np.integer], length: int) -> NDArray[np.int32]:
        """A row for each index: the `length` tokens before it, nearest first."""
        back = np.arange(1, length + 1)
        earlier = self.tokens.take(indices[:, None] - back, mode="clip")
        return np.where(back <= self.positions[indices, None], earlier, np.int32(self.end))

    def future(self, indices: NDArray[np.integer], length: int) -> NDArray[np.int32]:
        """As `history`, for the tokens after."""
        later = self.tokens.take(indices[:, None] + np.arange(1, length + 1), mode="clip")
        is_past_end = np.logical_or.accumulate(later == self.end, axis=1)
        return np.where(is_past_end, np.int32(self.end), later)

    def sentence_starts(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.positions == 0)

    def in_documents(self, first_sentences: NDArray[np.integer]) -> "TokenStream":
        return self._replace(document_starts=self.sentence_starts()[first_sentences])

    def document_positions(self, n_earlier: int = 0) -> NDArray[np.int32]:
        """As `positions`, in documents. `n_earlier` tokens of the first are in another stream."""
        if self.document_starts is None:
            return self.positions
        starts = np.concatenate([[-n_earlier], self.document_starts]).astype(np.int32)
        sizes = np.diff(self.document_starts, prepend=0, append=len(self.tokens))
        return np.arange(len(self.tokens), dtype=np.int32) - starts.repeat(sizes)


class TrainingText(NamedTuple):
    """A corpus that may not fit in memory. Its id n is turned into `model_ids[n]` as it is read."""

    text: Ragged
    model_ids: NDArray[np.int32]
    end: int

    def in_order(self, size: int) -> Iterator[TokenStream]:
        """Whole sentences, about `size` tokens at a time. Blank ones are left out."""
        for run in runs_of(self.text.offsets, size):
            offsets = self.text.offsets[run.start : run.stop + 1]
            lengths = np.diff(offsets)
            if lengths.any():
                yield self._stream(offsets[:-1][lengths > 0], lengths[lengths > 0])

    def shuffled(self, random: np.random.Generator) -> Iterator[TokenStream]:
        """Blocks in a random order, and the sentences of each too. Blank ones are left out."""
        blocks = self._blocks()
        for block in random.permutation(len(blocks)):
            starts, lengths = self._sentences_in(*blocks[block])
            order = random.permutation(len(starts))
            yield self._stream(starts[order], lengths[order])

    def shuffled_documents(self, random: np.random.Generator) -> Iterator[TokenStream]:
        """As `shuffled`, but sentences stay in order up to a blank line.

        Documents are also cut at random. Epochs then differ, and a model learns to start anywhere.
        """
        blocks = self._blocks()
        for block in random.permutation(len(blocks)):
            starts, lengths = self._sentences_in(*blocks[block])
            lines = np.searchsorted(self.text.offsets, starts, "right")
            follows_blank = lines - np.searchsorted(self.text.offsets, starts) > 1
            is_first = follows_blank | (random.random(len(starts)) < _CUTS_PER_SENTENCE)
            is_first[0] = True
            ranks = random.permutation(np.count_nonzero(is_first))[is_first.cumsum() - 1]
            order = np.argsort(ranks, kind="stable")
            stream = self._stream(starts[order], lengths[order])
            yield stream.in_documents(np.flatnonzero(is_first[order]))

    def count_predictions(self) -> int:
        """The tokens in one pass of `shuffled`."""
        n_sentences = sum(len(self._sentences_in(*block)[0]) for block in self._blocks())
        return len(self.text.ids) + n_sentences

    def _stream(self, starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> TokenStream:
        ids = checked_ids(self.text.ids[ranges(starts, lengths)], len(self.model_ids))
        return TokenStream.of(Ragged.from_lengths(self.model_ids[ids], lengths), self.end)

    def _blocks(self) -> list[tuple[int, int]]:
        """Only a sentence of over half a block is ever cut."""
        n_tokens = len(self.text.ids)
        n_blocks = -(-n_tokens // BLOCK_TOKENS)
        even = np.array([n_tokens * block // n_blocks for block in range(n_blocks + 1)])
        starts = self.text.offsets[np.searchsorted(self.text.offsets, even, "right") - 1]
        edges = np.where(even - starts < BLOCK_TOKENS // 2, starts, even)
        return list(itertools.pairwise(np.unique(edges).tolist()))

    def _sentences_in(self, begin: int, end: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Their starts and lengths."""
        first, last = np.searchsorted(self.text.offsets, [begin, end])
        edges = np.concatenate([[begin], self.text.offsets[first:last], [end]])
        lengths = np.diff(edges)
        return edges[:-1][lengths > 0], lengths[lengths > 0]


def first_places(ids: NDArray[np.integer], n_words: int, never: int) -> NDArray[np.int64]:
    """Where each word first occurs, or else `never`."""
    firsts = np.full(n_words, never)
    for start in range(0, len(ids), _SCAN_TOKENS):
        block = ids[start : start + _SCAN_TOKENS]
        np.minimum.at(firsts, block, np.arange(start, start + len(block)))
    return firsts


def checked_ids(ids: NDArray[np.int32], n_words: int) -> NDArray[np.int32]:
    """Loading a corpus does not read its ids, so whatever indexes by them must check them."""
    if ids.view(np.uint32).max(initial=0) >= max(n_words, 1):
        raise DataError("the corpus's file is damaged: an id is out of range")
    return ids
