"""A trie from lists of n-grams, in any order."""

from dataclasses import dataclass

import numpy as np

from vsmcore.lm.ngram.levels import MISSING, Floats, Level, Rows, find_ngrams


@dataclass
class Listing:
    """The n-grams of one order, a row of words each. A probability of NaN is left to back-off."""

    ngrams: Rows
    probabilities: Floats
    backoffs: Floats

    @classmethod
    def blank(cls, ngrams: Rows) -> "Listing":
        return cls(
            ngrams, np.full(len(ngrams), np.nan, np.float32), np.zeros(len(ngrams), np.float32)
        )

    @classmethod
    def joined(cls, parts: list["Listing"]) -> "Listing":
        return cls(
            np.concatenate([part.ngrams for part in parts]),
            np.concatenate([part.probabilities for part in parts]),
            np.concatenate([part.backoffs for part in parts]),
        )


def levels_from(listings: list[Listing]) -> list[Level]:
    """The unigrams are in order of id. Of n-grams that are listed twice, the first counts.

    Pruned models may lack an n-gram's context or suffix, which is then added as a blank.
    """
    first = listings[0]
    listings = listings.copy()
    levels = [
        Level.of_unigrams(
            len(first.ngrams), probabilities=first.probabilities, backoffs=first.backoffs
        )
    ]
    while (n := len(levels)) < len(listings):
        ngrams = listings[n].ngrams
        contexts = find_ngrams(levels, ngrams[:, :-1])
        suffixes = find_ngrams(levels, ngrams[:, 1:])
        lacking = np.concatenate(
            [ngrams[contexts == MISSING, :-1], ngrams[suffixes == MISSING, 1:]]
        )
        if len(lacking):
            listings[n - 1] = Listing.joined([listings[n - 1], Listing.blank(lacking)])
            levels.pop()
        else:
            levels.append(_level_of(listings[n], contexts, suffixes, levels[-1]))
    levels[-1].backoffs = None
    return levels


def _level_of(listing: Listing, contexts: Rows, suffixes: Rows, below: Level) -> Level:
    keys = contexts.astype(np.uint64) << np.uint64(32) | listing.ngrams[:, -1]
    rows = np.unique(keys, return_index=True)[1]
    contexts = contexts[rows]
    suffixes = suffixes[rows]
    probabilities = listing.probabilities[rows]
    blanks = np.flatnonzero(np.isnan(probabilities))
    assert below.backoffs is not None
    probabilities[blanks] = below.backoffs[contexts[blanks]] + below.probabilities[suffixes[blanks]]
    starts = np.append(0, np.cumsum(np.bincount(contexts, minlength=len(below)))).astype(np.uint32)
    return Level(starts, listing.ngrams[rows, -1], suffixes, probabilities, listing.backoffs[rows])
