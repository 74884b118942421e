"""A rate for each row, so that the n-grams which say most about a label take the longest steps.

Descent with these rates is plain descent on features weighted by IDF and by their information
about the label. The model stays an unweighted mean of rows, which fastText can run.
"""

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.parallel import slices_of
from vsmcore.sentences.linear.examples import Examples

_SUBWORD_RATE = 0.25  # A word has many character n-grams, and they say much the same.
_MOST_LABELS = 64  # With more, counting each label of each row would take more than the model.
_MOST_TOKENS_COUNTED = 1 << 23
_BLOCK = 1 << 14


def row_rates(examples: Examples, n_labels: int, seed: int) -> NDArray[np.float32]:
    counts = examples.rows.counts
    idf = 1 + np.log1p(len(examples) / (1 + counts))
    subword_share = examples.rows.subword_counts / np.maximum(counts, 1)
    rates: NDArray[np.float32] = idf**2 * (1 - (1 - _SUBWORD_RATE) * subword_share)
    if n_labels <= _MOST_LABELS:
        information = _information(_label_counts(examples, n_labels, seed))
        if usual := np.average(information, weights=counts):
            rates *= 1 + information / usual
    return rates


def _label_counts(examples: Examples, n_labels: int, seed: int) -> NDArray[np.float32]:
    n_texts = min(len(examples), int(_MOST_TOKENS_COUNTED / examples.mean_length) + 1)
    texts = np.sort(np.random.default_rng(seed).choice(len(examples), n_texts, replace=False))
    counts = np.zeros((len(examples.rows.counts), n_labels), np.float32)
    examples.trainer.count_labels(texts, counts)
    return counts


def _information(counts: NDArray[np.float32]) -> NDArray[np.float32]:
    """The Kullback-Leibler divergence of each row's labels from those of all rows."""
    n_labels = counts.shape[1]
    totals = counts.sum(axis=0, dtype=np.float64) + 1
    prior = (totals / totals.sum()).astype(np.float32)
    information = np.empty(len(counts), np.float32)
    for block in slices_of(len(counts), _BLOCK):
        shares = counts[block] + n_labels * prior  # Smoothed by as many counts as there are labels.
        shares /= np.einsum("ij->i", shares)[:, None]
        information[block] = np.einsum("ij,ij->i", shares, np.log(shares / prior))
    return np.maximum(information, 0)
