"""Finishing a sentence, by sampling or by beam search."""

import itertools
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore._settings import Settings, setting
from vsmcore.lm.lexicon import Lexicon


class GenerationSettings(Settings):
    max_tokens: int = setting(100, "Stop after this many new words.", at_least=1)
    temperature: float = setting(
        1.0,
        "The sampling temperature. Below 1 favours likely words, and 0 is greedy decoding.",
        at_least=0,
    )
    top_k: int | None = setting(
        None, "Sample from only this many of the most likely words.", at_least=1
    )
    beams: int | None = setting(
        None,
        "Use beam search with this many beams, in place of sampling.",
        at_least=1,
        at_most=1000,
    )
    seed: int | None = setting(
        None, "The random seed. Default: a different one each time.", at_least=0
    )


class Cursor(Protocol):
    """Some unfinished sentences of equal length."""

    def log_probabilities(self) -> NDArray[np.float64]:
        """A row for each sentence, with a column for each word that could come next."""

    def extended(self, parents: NDArray[np.integer], words: NDArray[np.integer]) -> "Cursor":
        """Sentence i of the result is sentence `parents[i]` and then `words[i]`."""


def generate(cursor: Cursor, lexicon: Lexicon, settings: GenerationSettings) -> list[int]:
    """The ids of the new words, none of which is the unknown word."""
    if settings.beams is None:
        return _sample(cursor, lexicon, settings)
    if settings.temperature != 1 or settings.top_k:
        raise SettingError("beam search does not sample, so temperature and top_k do not apply")
    return beam_search(cursor, lexicon, settings.beams, settings.max_tokens, 1)[0][1]


def _sample(cursor: Cursor, lexicon: Lexicon, settings: GenerationSettings) -> list[int]:
    random = np.random.default_rng(settings.seed)
    words: list[int] = []
    while len(words) < settings.max_tokens:
        scores = cursor.log_probabilities()[0, : lexicon.unknown]
        choices = _highest(scores, settings.top_k) if settings.top_k else np.arange(len(scores))
        # The highest score after Gumbel noise is a draw from the softmax.
        noise = settings.temperature * random.gumbel(size=len(choices))
        if (word := int(choices[np.argmax(scores[choices] + noise)])) == lexicon.end:
            break
        words.append(word)
        cursor = cursor.extended(np.array([0]), np.array([word]))
    return words


def beam_search(
    cursor: Cursor, lexicon: Lexicon, beams: int, max_tokens: int, n_best: int
) -> list[tuple[float, list[int]]]:
    """Sentences with their log probabilities, best first. One of `max_tokens` counts as ended."""
    totals = np.zeros(1)
    unfinished: list[list[int]] = [[]]
    ended: list[tuple[float, list[int]]] = []
    for length in range(1, max_tokens + 1):
        scores = (totals[:, None] + cursor.log_probabilities()[:, : lexicon.unknown]).ravel()
        kept = _highest(scores, beams)
        totals = scores[kept]
        parents, words = np.divmod(kept, lexicon.unknown)
        unfinished = [
            [*unfinished[parent], int(word)] for parent, word in zip(parents, words, strict=True)
        ]
        ends = (words == lexicon.end) | (length == max_tokens)
        for beam in np.flatnonzero(ends):
            sentence = unfinished[beam][:-1] if words[beam] == lexicon.end else unfinished[beam]
            ended.append((float(totals[beam]), sentence))
        ended = sorted(ended, key=lambda pair: -pair[0])[:n_best]
        # A total can only fall, so a beam that is already below the n best is dropped.
        to_beat = ended[-1][0] if len(ended) == n_best else -np.inf
        goes_on = ~ends & (totals > to_beat)
        if not goes_on.any():
            break
        totals = totals[goes_on]
        unfinished = list(itertools.compress(unfinished, goes_on))
        cursor = cursor.extended(parents[goes_on], words[goes_on])
    if not ended:
        raise DataError("the model gives no sentence a probability, so its weights are damaged")
    return ended


def _highest(scores: NDArray[np.float64], count: int) -> NDArray[np.intp]:
    """The indices of the `count` highest scores, in increasing order."""
    return np.sort(np.argpartition(-scores, min(count, len(scores)) - 1)[:count])
