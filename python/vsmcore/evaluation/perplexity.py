"""A language model's perplexity, with and without the words that it does not know."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError
from vsmcore.evaluation import statistics
from vsmcore.evaluation.result import ItemizedEvaluation, ItemScores, Statistic
from vsmcore.lm import LanguageModel
from vsmcore.lm.language_model import Scored, scored
from vsmcore.text.file_options import FileOptions
from vsmcore.text.reading import TextData, as_corpus

_MOST_GROUPS = 4096


def evaluate_perplexity(
    model: LanguageModel, data: TextData, name: str, options: FileOptions
) -> ItemizedEvaluation:
    with model._predictor() as predictor:
        corpus = as_corpus(data, predictor.lexicon.tokenizer, options)._require_tokens()
        blocks = scored(predictor, corpus, keep_blank=False)
        return perplexity_result(blocks, predictor.lexicon.unknown, name)


def perplexity_result(blocks: Iterable[Scored], unknown: int, name: str) -> ItemizedEvaluation:
    """Items are tokens and ends of sentences. The bootstrap draws sentences, in groups if many."""
    parts = [(scores, stream.tokens != unknown, stream.positions == 0) for stream, scores in blocks]
    if not parts:
        raise DataError(f"{name} is empty: it holds no tokens")
    scores, is_known, starts_sentence = map(np.concatenate, zip(*parts, strict=True))
    groups = (starts_sentence.cumsum(dtype=np.uint16) - 1) % _MOST_GROUPS

    def statistic_on(chosen: NDArray[np.bool_]) -> tuple[Statistic, int]:
        sums = np.bincount(groups[chosen], scores[chosen])
        sizes = np.bincount(groups[chosen])
        return lambda counts: np.exp(-(counts @ sums) / (counts @ sizes)), len(sizes)

    item_scores = ItemScores(is_known, statistic_on)
    return statistics.bootstrapped(
        name, "perplexity", "perplexity", item_scores, lambda _: np.exp(-scores.mean())
    )
