"""A rate for each row, so that the n-grams which say most about a label take the longest steps.

Descent with these rates is plain descent on features weighted by IDF and by their information
about the label. The model stays an unweighted mean of rows, which fastText can run.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.parallel import slices_of
from vsmcore.sentences.linear.examples import Examples

_SUBWORD_WEIGHT = 0.25  # A word has many character n-grams, and they say much the same.
_MOST_LABELS = 64  # With more, counting each label of each row would take more than the model.
_NAIVE_BAYES_WEIGHT = 4.0
_MOST_TEXTS_FOR_NAIVE_BAYES = 200_000
_BLOCK = 1 << 14


def row_rates(examples: Examples, texts: NDArray[np.int64]) -> NDArray[np.float32]:
    """Only the labels of `texts` are looked at."""
    counts = examples.rows.counts
    idf = 1 + np.log1p(len(examples) / (1 + counts))
    rates: NDArray[np.float32] = idf**2 * _kind_weights(examples)
    if examples.n_labels <= _MOST_LABELS:
        information = np.empty(len(counts), np.float32)
        for block, shares, log_ratios in _label_shares(examples, texts):
            information[block] = np.einsum("ij,ij->i", shares, log_ratios).clip(0)
        if usual := np.average(information, weights=counts):
            rates *= 1 + information / usual
    return rates


def add_naive_bayes(examples: Examples, scores: NDArray[np.float32]) -> None:
    """Mixes its log ratios into each row's scores, if data is scarce (Wang and Manning 2012)."""
    scarcity = 1 - len(examples) / _MOST_TEXTS_FOR_NAIVE_BAYES
    if scarcity <= 0 or examples.n_labels > _MOST_LABELS:
        return
    weights = _kind_weights(examples)
    weights *= _NAIVE_BAYES_WEIGHT * scarcity / np.average(weights, weights=examples.rows.counts)
    for block, _, log_ratios in _label_shares(examples, np.arange(len(examples))):
        scores[block] += weights[block, None] * log_ratios


def _kind_weights(examples: Examples) -> NDArray[np.float32]:
    subword_share = examples.rows.subword_counts / np.maximum(examples.rows.counts, 1)
    return (1 - (1 - _SUBWORD_WEIGHT) * subword_share).astype(np.float32)


def _label_shares(
    examples: Examples, texts: NDArray[np.int64]
) -> Iterator[tuple[slice, NDArray[np.float32], NDArray[np.float32]]]:
    """For blocks of rows, each label's share of their uses, and its log ratio to that of all."""
    n_labels = examples.n_labels
    counts = np.zeros((len(examples.rows.counts), n_labels), np.float32)
    examples.trainer.count_labels(texts, counts)
    totals = np.einsum("ij->j", counts, dtype=np.float64) + 1
    prior = (totals / totals.sum()).astype(np.float32)
    for block in slices_of(len(counts), _BLOCK):
        shares = counts[block] + n_labels * prior  # Smoothed by as many counts as there are labels.
        shares /= np.einsum("ij->i", shares)[:, None]
        yield block, shares, np.log(shares / prior)
