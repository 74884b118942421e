"""Pruning by relative entropy (Stolcke 1998)."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import SettingError
from vsmcore.lm.lexicon import Lexicon
from vsmcore.lm.ngram.levels import Floats, Level, from_log10, kept_only, normalize, spare_masses
from vsmcore.lm.ngram.settings import ConversionSettings
from vsmcore.lm.ngram.workspace import Workspace


def pruned(
    levels: list[Level], lexicon: Lexicon, settings: ConversionSettings, space: Workspace
) -> list[Level]:
    """Unigrams all stay. An n-gram is worth as much as the best of those that need it."""
    room = (settings.max_ngrams or math.inf) - len(levels[0]) - 1
    if room < 0:
        raise SettingError(
            f"max_ngrams must leave room for the {len(levels[0]) + 1:,} unigrams, which all stay"
        )
    worths, chances = [], _word_chances(levels[0], lexicon)
    for below, level in itertools.pairwise(levels):
        worth, chances = _worth_of(below, level, chances, space)
        worths.append(worth)
    for level, worth, lower in reversed(list(zip(levels[2:], worths[1:], worths, strict=False))):
        for block in space.blocks(len(level)):
            np.maximum.at(lower, level.contexts(block), worth[block])
            np.maximum.at(lower, level.suffixes[block].astype(np.intp), worth[block])
    least = math.log1p(settings.prune_entropy) if settings.prune_entropy else 0.0
    if room < sum(map(len, worths)):
        least = max(least, _least_that_fits(worths, int(room), space))
    masks = [np.ones(len(levels[0]), bool), *(_at_least(worth, least, space) for worth in worths)]
    levels = kept_only(levels, masks, space)
    normalize(levels, space)
    return levels


def _word_chances(unigrams: Level, lexicon: Lexicon) -> Floats:
    """Kneser-Ney's unigrams are far from how often words occur, so counts are used if known."""
    chances = from_log10(unigrams.probabilities)
    if total := lexicon.vocabulary.counts.sum():
        chances[:-2] = lexicon.vocabulary.counts * (chances[:-2].sum() / total)
    return chances.astype(np.float32)


def _worth_of(
    below: Level, level: Level, context_chances: Floats, space: Workspace
) -> tuple[Floats, Floats]:
    """The relative entropy that dropping each n-gram alone would cost, and each one's chance."""
    worth, chances = space.zeros(len(level), np.float32), space.zeros(len(level), np.float32)

    def fill(contexts: slice, ngrams: slice) -> None:
        sizes = np.diff(level.starts[contexts.start : contexts.stop + 1])
        spare, spare_below = np.repeat(spare_masses(below, level, contexts, ngrams), sizes, axis=1)
        chance = np.repeat(context_chances[contexts], sizes)
        own = from_log10(level.probabilities[ngrams])
        shorter = from_log10(below.probabilities[level.suffixes[ngrams]])
        backoff = (spare + own) / (spare_below + shorter)
        change = own * np.log(own / (backoff * shorter)) + spare * np.log(
            spare / spare_below / backoff
        )
        worth[ngrams], chances[ngrams] = np.nan_to_num(np.abs(chance * change)), chance * own

    space.for_families(level.starts, fill)
    return worth, chances


def _least_that_fits(worths: Sequence[Floats], room: int, space: Workspace) -> float:
    """Floats that are not negative sort as their bits do, so two histograms find the place."""
    known = 0
    for shift in (16, 0):
        histogram = np.zeros(1 << 16, np.int64)
        for worth in worths:
            for block in space.blocks(len(worth)):
                bits = worth[block].view(np.uint32) >> shift
                np.add.at(histogram, bits[bits >> 16 == known] & 0xFFFF, 1)
        above = histogram.sum() - np.cumsum(histogram)
        first_lost = int(np.argmax(above <= room))
        known, room = known << 16 | first_lost, room - int(above[first_lost])
    return float(np.uint32(known + 1).view(np.float32))


def _at_least(worth: Floats, least: float, space: Workspace) -> NDArray[np.bool_]:
    return space.computed(len(worth), bool, lambda block: worth[block] >= np.float32(least))
