"""Sentences as a row of positions to predict: each token, and then the end of its sentence."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError

BLOCK_TOKENS = 1 << 22
_SCAN_TOKENS = 1 << 16


class Sentences(NamedTuple):
    """Sentence i is `ids[offsets[i]:offsets[i + 1]]`. A model knows id n as `model_ids[n]`."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    model_ids: NDArray[np.int32]
    end: int  # The model's id for the end of a sentence, which also stands before the start.

    def stream(self, starts: Any, lengths: Any) -> "TokenStream":
        """Of the runs of `lengths` tokens from `starts`, in that order."""
        sizes = lengths + 1
        ends = np.cumsum(sizes)
        positions = (np.arange(ends[-1]) - np.repeat(ends - sizes, sizes)).astype(np.int32)
        is_token = np.ones(len(positions), bool)
        is_token[ends - 1] = False
        ids = self.ids[(np.repeat(starts, sizes) + positions)[is_token]]
        tokens = np.full(len(positions), self.end, np.int32)
        tokens[is_token] = self.model_ids[checked_ids(ids, len(self.model_ids))]
        return TokenStream(tokens, positions, self.end)

    def in_order(self, size: int, keep_blank: bool) -> Iterator["TokenStream"]:
        """Whole sentences, about `size` tokens at a time."""
        first = 0
        while first < len(self.offsets) - 1:
            offsets = self.offsets[first : first + size + 1]
            count = max(1, int(np.searchsorted(offsets, offsets[0] + size, "right")) - 1)
            first += count
            starts, lengths = offsets[:count], np.diff(offsets[: count + 1])
            if (kept := (lengths > 0) | keep_blank).any():
                yield self.stream(starts[kept], lengths[kept])

    def shuffled(self, random: np.random.Generator) -> Iterator["TokenStream"]:
        """Blocks in a random order, and the sentences of each too. Blank ones are left out."""
        blocks = self._blocks()
        for block in random.permutation(len(blocks)):
            starts, lengths = self._runs_in(*blocks[block])
            order = random.permutation(len(starts))
            yield self.stream(starts[order], lengths[order])

    def count_positions(self) -> int:
        """In one pass of `shuffled`."""
        return len(self.ids) + sum(len(self._runs_in(*block)[0]) for block in self._blocks())

    def _blocks(self) -> list[tuple[int, int]]:
        """Only a sentence of over half a block is ever cut."""
        n_blocks = -(-len(self.ids) // BLOCK_TOKENS)
        even = np.array([len(self.ids) * block // n_blocks for block in range(n_blocks + 1)])
        starts = self.offsets[np.searchsorted(self.offsets, even, "right") - 1]
        edges = np.where(even - starts < BLOCK_TOKENS // 2, starts, even)
        return list(itertools.pairwise(np.unique(edges).tolist()))

    def _runs_in(self, begin: int, end: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        first, last = np.searchsorted(self.offsets, [begin, end])
        edges = np.concatenate([[begin], self.offsets[first:last], [end]])
        lengths = np.diff(edges)
        return edges[:-1][lengths > 0], lengths[lengths > 0]


class TokenStream(NamedTuple):
    tokens: NDArray[np.int32]
    positions: NDArray[np.int32]  # How many tokens of the same sentence come before each.
    end: int

    def history(self, places: NDArray[Any], length: int) -> NDArray[np.int32]:
        """A row for each place: the `length` tokens before it, nearest first."""
        back = np.arange(1, length + 1)
        earlier = self.tokens.take(places[:, None] - back, mode="clip")
        return np.where(back <= self.positions[places, None], earlier, np.int32(self.end))

    def future(self, places: NDArray[Any], length: int) -> NDArray[np.int32]:
        """As `history`, for the tokens after."""
        later = self.tokens.take(places[:, None] + np.arange(1, length + 1), mode="clip")
        is_past_end = np.logical_or.accumulate(later == self.end, axis=1)
        return np.where(is_past_end, np.int32(self.end), later)

    def sentence_starts(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.positions == 0)


def first_places(ids: NDArray[Any], n_words: int, never: int) -> NDArray[np.int64]:
    """Where each word first occurs, or else `never`."""
    places = np.full(n_words, never)
    for start in range(0, len(ids), _SCAN_TOKENS):
        block = ids[start : start + _SCAN_TOKENS]
        np.minimum.at(places, block, np.arange(start, start + len(block)))
    return places


def checked_ids(ids: NDArray[np.int32], n_words: int) -> NDArray[np.int32]:
    """Loading a corpus does not read its ids, so whatever indexes by them must check them."""
    if ids.view(np.uint32).max(initial=0) >= max(n_words, 1):
        raise DataError("the corpus's file is damaged: an id is out of range")
    return ids
