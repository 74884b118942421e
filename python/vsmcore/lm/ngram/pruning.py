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
    """Unigrams all stay, and so do the context and the suffix of each n-gram that stays."""
    room = (settings.max_ngrams or math.inf) - len(levels[0]) - 1
    if room < 0:
        raise SettingError(
            f"max_ngrams must leave room for the {len(levels[0]) + 1:,} unigrams, which all stay"
        )
    costs = []
    joint = _word_probabilities(levels[0], lexicon)
    for below, level in itertools.pairwise(levels):
        cost, joint = _entropy_costs(below, level, joint, space)
        costs.append(cost)
    for level, cost, lower in reversed(list(zip(levels[2:], costs[1:], costs, strict=False))):
        for block in space.blocks(len(level)):
            np.maximum.at(lower, level.contexts(block), cost[block])
            np.maximum.at(lower, level.suffixes[block].astype(np.intp), cost[block])
    least = math.log1p(settings.prune_entropy) if settings.prune_entropy else 0.0
    if room < sum(map(len, costs)):
        least = max(least, _least_that_fits(costs, int(room), space))
    masks = [np.ones(len(levels[0]), bool), *(_at_least(cost, least, space) for cost in costs)]
    levels = kept_only(levels, masks, space)
    normalize(levels, space)
    return levels


def _word_probabilities(unigrams: Level, lexicon: Lexicon) -> Floats:
    """Kneser-Ney's unigrams are far from how often words occur, so counts are used if known."""
    joint = from_log10(unigrams.probabilities)
    if total := lexicon.vocabulary.counts.sum():
        joint[:-2] = lexicon.vocabulary.counts * (joint[:-2].sum() / total)
    return joint.astype(np.float32)


def _entropy_costs(
    below: Level, level: Level, context_probabilities: Floats, space: Workspace
) -> tuple[Floats, Floats]:
    """For each n-gram: the relative entropy of dropping it alone, and its joint probability."""
    cost = space.zeros(len(level), np.float32)
    joint = space.zeros(len(level), np.float32)

    def fill(contexts: slice, ngrams: slice) -> None:
        sizes = np.diff(level.starts[contexts.start : contexts.stop + 1])
        spare, spare_below = np.repeat(spare_masses(below, level, contexts, ngrams), sizes, axis=1)
        of_context = np.repeat(context_probabilities[contexts], sizes)
        own = from_log10(level.probabilities[ngrams])
        shorter = from_log10(below.probabilities[level.suffixes[ngrams]])
        backoff = (spare + own) / (spare_below + shorter)
        change = own * np.log(own / (backoff * shorter)) + spare * np.log(
            spare / spare_below / backoff
        )
        cost[ngrams] = np.nan_to_num(np.abs(of_context * change))
        joint[ngrams] = of_context * own

    space.for_contexts(level.starts, fill)
    return cost, joint


def _least_that_fits(costs: Sequence[Floats], room: int, space: Workspace) -> float:
    """Floats that are not negative sort as their bits do, so two histograms find the threshold."""
    high_bits = 0
    for shift in (16, 0):
        histogram = np.zeros(1 << 16, np.int64)
        for cost in costs:
            for block in space.blocks(len(cost)):
                bits = cost[block].view(np.uint32) >> shift
                np.add.at(histogram, bits[bits >> 16 == high_bits] & 0xFFFF, 1)
        above = histogram.sum() - np.cumsum(histogram)
        first_lost = int(np.argmax(above <= room))
        high_bits = high_bits << 16 | first_lost
        room -= int(above[first_lost])
    return float(np.uint32(high_bits + 1).view(np.float32))


def _at_least(cost: Floats, least: float, space: Workspace) -> NDArray[np.bool_]:
    return space.computed(len(cost), bool, lambda block: cost[block] >= np.float32(least))
