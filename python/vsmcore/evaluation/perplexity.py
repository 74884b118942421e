"""A language model's perplexity, with and without the words that it does not know."""

from typing import Any

import numpy as np

from vsmcore._errors import DataError
from vsmcore.evaluation import statistics
from vsmcore.evaluation.result import Evaluation
from vsmcore.lm import LanguageModel
from vsmcore.lm.language_model import scored

_MOST_GROUPS = 4096


def evaluate_perplexity(model: LanguageModel, data: Any, name: str) -> Evaluation:
    """Items are tokens and ends of sentences. The bootstrap draws sentences, in groups if many."""
    sums, sizes = np.zeros((2, _MOST_GROUPS))
    total, n_tokens, n_sentences = 0.0, 0, 0
    with model._predictor() as predictor:
        for positions, scores in scored(predictor, data, keep_blank=False):
            is_known = positions.tokens != predictor.lexicon.unknown
            sentences = n_sentences + (positions.ages == 0).cumsum() - 1
            groups = sentences[is_known] % _MOST_GROUPS
            sums += np.bincount(groups, scores[is_known], _MOST_GROUPS)
            sizes += np.bincount(groups, minlength=_MOST_GROUPS)
            total, n_tokens, n_sentences = (
                total + scores.sum(),
                n_tokens + len(scores),
                sentences[-1] + 1,
            )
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
