"""From counts to probabilities (Chen and Goodman 1998; Brants et al. 2007)."""

import itertools
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import count_suffixes, interpolate
from vsmcore._errors import DataError
from vsmcore.backend.parallel import do_in_parallel, in_parallel
from vsmcore.lm.ngram.counting import Counted
from vsmcore.lm.ngram.levels import Floats, Level, kept_only
from vsmcore.lm.ngram.settings import EstimationSettings
from vsmcore.lm.ngram.workspace import Workspace

STUPID_PENALTY = math.log10(0.4)
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Variant:
    """What lmplz's flags can change."""

    fallback_discounts: tuple[float, ...] = FALLBACK_DISCOUNTS
    interpolates_unigrams: bool = True  # If not, all that their discounts free goes to <unk>.
    least_vocabulary: int = 0  # The uniform distribution is over at least this many words.
    allowed_words: Mask | None = None  # N-grams with any other word are pruned.


def smoothed(
    counted: Counted, settings: EstimationSettings, space: Workspace, variant: Variant | None = None
) -> tuple[list[Level], Mask]:
    """The model, and which of the lexicon's ids it keeps. The counts are used up."""
    variant = variant or Variant()
    levels, counts, last_rows = counted
    masks = [_above(*pair, space) for pair in zip(counts, settings._thresholds, strict=True)]
    if variant.allowed_words is not None:
        allowed = _made_of(variant.allowed_words, levels, space)
        masks = [
            own if mask is None else mask & own for mask, own in zip(masks, allowed, strict=True)
        ]
    words_kept = np.ones(len(levels[0]), bool) if masks[0] is None else masks[0]
    if not words_kept[:-2].any():
        raise DataError("prune_counts would drop every word; lower its first number")
    words_kept[-2:] = True  # The end of a sentence, and the unknown word.
    discounts: list[Sequence[float]] = [(0, 0, 0)] * len(levels)
    if settings.smoothing == "kneser-ney":
        last = [(row, int(own[row])) for row, own in zip(last_rows, counts, strict=False)]
        _count_left_extensions(levels, counts, space)
        discounts = _discounts(counts, last, variant.fallback_discounts, space)
    # Witten-Bell adds one to a context's total for each distinct word that follows it.
    per_word = 1.0 if settings.smoothing == "witten-bell" else 0.0
    is_stupid = settings.smoothing == "stupid"
    if is_stupid:  # A word that was never seen scores as if it had been once.
        levels[0].probabilities = (np.maximum(counts[0], 1) / counts[0].sum()).astype(np.float32)
    else:
        levels[0].probabilities = _unigrams(counts[0], words_kept, discounts[0], per_word, variant)
    for n in range(1, len(levels)):
        is_kept = None if is_stupid else masks[n]
        _interpolate(
            levels[n - 1], levels[n], counts.pop(1), is_kept, discounts[n], per_word, space
        )
    for level in levels:
        _take_logarithms(level.probabilities, space)
        if level.backoffs is not None and is_stupid:
            level.backoffs[:] = 0
        elif level.backoffs is not None:
            _take_logarithms(level.backoffs, space)
    if masks[-1] is None:
        return levels, words_kept
    whole = (
        np.broadcast_to(True, len(level)) if mask is None else mask
        for level, mask in zip(levels, masks, strict=True)
    )
    return kept_only(levels, list(whole), space), words_kept


def _above(counts: NDArray[np.int64], threshold: int, space: Workspace) -> Mask | None:
    if not threshold:
        return None
    return space.computed(len(counts), bool, lambda block: counts[block] > threshold)


def _made_of(words: Mask, levels: list[Level], space: Workspace) -> list[Mask]:
    """For each order, the n-grams that have only these words."""

    def of_next_order(shorter: Mask, level: Level) -> Mask:
        return space.computed(
            len(level),
            bool,
            lambda block: shorter[level.contexts(block)] & words[level.words[block]],
        )

    return list(itertools.accumulate(levels[1:], of_next_order, initial=words))


def _count_left_extensions(
    levels: list[Level], counts: list[NDArray[np.int64]], space: Workspace
) -> None:
    """N-grams that start with <s> have none, and keep their counts, as the top order does."""
    end = len(levels[0]) - 2
    opening = [slice(0, 0)]  # For each order, the rows of the n-grams that start with <s>.
    contexts = slice(end, end + 1)
    for level in levels[1:]:
        opening.append(slice(int(level.starts[contexts.start]), int(level.starts[contexts.stop])))
        contexts = opening[-1]

    def recount(n: int) -> None:
        counts[n][: opening[n].start] = 0
        counts[n][opening[n].stop :] = 0
        for block in space.blocks(len(levels[n + 1])):
            count_suffixes(levels[n + 1].suffixes[block], counts[n])

    do_in_parallel(recount, reversed(range(len(levels) - 1)), space.threads)


def _discounts(
    counts: list[NDArray[np.int64]],
    last: list[tuple[int, int]],
    fallback: Sequence[float],
    space: Workspace,
) -> list[Sequence[float]]:
    """KenLM tallies the `last` n-gram of each lower order by its raw count, so this does too."""

    def estimate(n: int) -> Sequence[float]:
        values = counts[n]
        times = np.arange(1, 5)
        seen = np.zeros(4)  # How many n-grams occur 1, 2, 3 and 4 times.
        if n < len(last):
            row, raw_count = last[n]
            seen[times == raw_count] += 1
            seen[times == values[row]] -= 1
        for block in space.blocks(len(values)):
            seen += [np.count_nonzero(values[block] == count) for count in times]
        if not seen[:3].all():
            return fallback
        found = times[:3] - times[1:] * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:3]
        return found.tolist() if found.min() > 0 else fallback

    discounts = list(in_parallel(estimate, range(len(counts)), space.threads))
    failed = [n + 1 for n, found in enumerate(discounts) if found is fallback and len(counts[n])]
    if failed:
        warnings.warn(
            f"the text is too small or too repetitive to estimate the discounts of order "
            f"{', '.join(map(str, failed))}; using {fallback[0]:g}, {fallback[1]:g} "
            f"and {fallback[2]:g}",
            stacklevel=5,
        )
    return discounts


def _unigrams(
    counts: NDArray[np.int64],
    is_kept: Mask,
    discounts: Sequence[float],
    per_word: float,
    variant: Variant,
) -> Floats:
    """What the discounts free is shared evenly, also among words that were never seen."""
    own = counts - np.array([0, *discounts])[np.minimum(counts, 3)]
    own[~is_kept] = 0
    total = counts.sum() + per_word * np.count_nonzero(counts)
    spare = total - own.sum()
    if variant.interpolates_unigrams:
        own = own + spare / max(is_kept.sum(), variant.least_vocabulary)
    else:
        own[-1] += spare
    probabilities: NDArray[np.float64] = own / total
    return probabilities.astype(np.float32)


def _interpolate(
    below: Level,
    level: Level,
    counts: NDArray[np.int64],
    is_kept: Mask | None,
    discounts: Sequence[float],
    per_word: float,
    space: Workspace,
) -> None:
    level.probabilities = space.zeros(len(level), np.float32)
    shares = space.zeros(len(below), np.float32)
    below.backoffs = shares

    def fill(contexts: slice, _: slice) -> None:
        starts = level.starts[contexts.start : contexts.stop + 1]
        given = counts, is_kept, level.suffixes, below.probabilities
        interpolate(starts, *given, discounts, per_word, level.probabilities, shares[contexts])

    space.for_contexts(level.starts, fill)


def _take_logarithms(values: Floats, space: Workspace) -> None:
    space.for_blocks(len(values), lambda block: np.log10(values[block], out=values[block]))
