"""A language model's perplexity, with and without the words that it does not know."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError
from vsmcore.evaluation import statistics
from vsmcore.evaluation.result import Statistic, Trials, Tried
from vsmcore.lm import LanguageModel
from vsmcore.lm.language_model import Scored, scored
from vsmcore.lm.lexicon import Lexicon

_MOST_GROUPS = 4096


def evaluate_perplexity(model: LanguageModel, data: Any, name: str) -> Tried:
    with model._predictor() as predictor:
        return evaluation_of(scored(predictor, data, keep_blank=False), predictor.lexicon, name)


def evaluation_of(blocks: Iterable[Scored], lexicon: Lexicon, name: str) -> Tried:
    """Items are tokens and ends of sentences. The bootstrap draws sentences, in groups if many."""
    parts = [(own, at.tokens != lexicon.unknown, at.positions == 0) for at, own in blocks]
    if not parts:
        raise DataError(f"{name} is empty: it holds no tokens")
    scores, is_known, is_first = map(np.concatenate, zip(*parts, strict=True))
    groups = (is_first.cumsum(dtype=np.uint16) - 1) % _MOST_GROUPS

    def on(chosen: NDArray[np.bool_]) -> tuple[Statistic, int]:
        sums, sizes = np.bincount(groups[chosen], scores[chosen]), np.bincount(groups[chosen])
        return lambda counts: np.exp(-(counts @ sums) / (counts @ sizes)), len(sizes)

    trials = Trials(is_known, on)
    return statistics.tried(
        name, "perplexity", "perplexity", trials, lambda _: np.exp(-scores.mean())
    )
