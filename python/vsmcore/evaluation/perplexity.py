"""A language model's perplexity, with and without the words that it does not know."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from vsmcore._errors import DataError
from vsmcore.evaluation import statistics
from vsmcore.evaluation.result import Evaluation
from vsmcore.lm import LanguageModel
from vsmcore.lm.language_model import Scored, scored
from vsmcore.lm.lexicon import Lexicon

_MOST_GROUPS = 4096


def evaluate_perplexity(model: LanguageModel, data: Any, name: str) -> Evaluation:
    with model._predictor() as predictor:
        return evaluation_of(scored(predictor, data, keep_blank=False), predictor.lexicon, name)


def evaluation_of(blocks: Iterable[Scored], lexicon: Lexicon, name: str) -> Evaluation:
    """Items are tokens and ends of sentences. The bootstrap draws sentences, in groups if many."""
    sums, sizes = np.zeros((2, _MOST_GROUPS))
    total, n_tokens, n_sentences = 0.0, 0, 0
    for positions, scores in blocks:
        is_known = positions.tokens != lexicon.unknown
        sentences = n_sentences + (positions.ages == 0).cumsum() - 1
        groups = sentences[is_known] % _MOST_GROUPS
        sums += np.bincount(groups, scores[is_known], _MOST_GROUPS)
        sizes += np.bincount(groups, minlength=_MOST_GROUPS)
        total, n_tokens = total + scores.sum(), n_tokens + len(scores)
        n_sentences = sentences[-1] + 1
    if not n_tokens:
        raise DataError(f"{name} is empty: it holds no tokens")
    return Evaluation(
        name=name,
        task="perplexity",
        metric="perplexity",
        overall_score=float(np.exp(-total / n_tokens)),
        n_items=n_tokens,
        n_covered=int(sizes.sum()),
        **statistics.with_interval(
            lambda counts: np.exp(-(counts @ sums) / (counts @ sizes)), 1 * (sizes > 0)
        ),
    )
