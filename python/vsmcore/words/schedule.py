"""The order in which an epoch visits the corpus. It depends on the seed, never on the device."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.word2vec_job import (
    BLOCK_TOKENS,
    TOKENS_DONE,
    Block,
    Text,
    stretch_length,
    token_counts,
)
from vsmcore.text import Corpus


class Schedule:
    """A run's epochs, each of which is begun as the one before it runs out of blocks.

    A GPU asks for the next block while it trains, so it does not wait for that between epochs.
    """

    def __init__(self, corpus: Corpus, window: int, seed: int, epochs: int) -> None:
        self._corpus = corpus
        self._window = window
        self._seed = seed
        self._epochs = epochs
        self._begun: dict[int, Iterator[Block]] = {}

    def blocks(self, epoch: int) -> Iterator[Block]:
        """The same as `epoch_blocks` gives."""
        yield from self._begun.pop(epoch, None) or self._begin(epoch)
        if epoch + 1 < self._epochs:
            self._begun[epoch + 1] = self._begin(epoch + 1)

    def _begin(self, epoch: int) -> Iterator[Block]:
        """Works out the first block now, and the rest on demand."""
        blocks = epoch_blocks(self._corpus, self._window, self._seed, epoch)
        return itertools.chain(list(itertools.islice(blocks, 1)), blocks)


def epoch_blocks(corpus: Corpus, window: int, seed: int, epoch: int) -> Iterator[Block]:
    """Each block of text with its stretches, which between them hold every token once."""
    random = np.random.default_rng([seed, epoch])
    token_key, noise_key = random.integers(2**64, size=2, dtype=np.uint64).tolist()
    length = stretch_length(window)
    n_blocks = -(-corpus.n_tokens // BLOCK_TOKENS)
    even = np.array([corpus.n_tokens * block // n_blocks for block in range(n_blocks + 1)])
    edges = at_sentence_starts(even, corpus.offsets, length).tolist()
    tokens_done = epoch * corpus.n_tokens
    for block in random.permutation(n_blocks):
        begin, end = edges[block : block + 2]
        if begin == end:
            continue
        # Cuts move from epoch to epoch, so no pair of words is always parted.
        even = np.arange(begin + random.integers(length, 2 * length), end, length)
        cuts = np.concatenate([[begin], at_sentence_starts(even, corpus.offsets, length), [end]])
        sentences = _sentences_at(cuts, corpus.offsets)
        stretches = np.stack([cuts[:-1], cuts[1:], sentences[:-1], cuts[:-1]], axis=1)
        stretches = stretches[random.permutation(len(stretches))]
        counts = token_counts(stretches)
        stretches[:, TOKENS_DONE] = tokens_done + np.cumsum(counts) - counts
        tokens_done += end - begin
        offsets = corpus.offsets[sentences[0] : sentences[-1] + 1]
        text = Text(corpus.ids[begin:end], offsets, begin, int(sentences[0]), token_key, noise_key)
        yield text, stretches


def at_sentence_starts(
    positions: NDArray[np.int64], offsets: NDArray[np.int64], reach: int
) -> NDArray[np.int64]:
    """Moves each position back to the start of its sentence, if that is within `reach`."""
    starts = offsets[_sentences_at(positions, offsets)]
    return np.where(positions - starts < reach, starts, positions)


def _sentences_at(positions: NDArray[np.int64], offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.searchsorted(offsets, positions, "right") - 1
