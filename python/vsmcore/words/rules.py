"""From settings and word counts to what the kernels need."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import alias_table, huffman_paths
from vsmcore.backend.word2vec_job import Rules, Weights, new_table
from vsmcore.words.settings import Word2VecSettings

_NOISE_POWER = 0.75
_LAST_RATE = 1e-4  # As a share of the first.
_DEFAULT_SAMPLE = 1e-4
_LEAST_DEFAULT_THRESHOLD = 100  # Occurrences. A share alone would thin a small corpus to nothing.


def make_rules(settings: Word2VecSettings, counts: NDArray[np.int64], n_tokens: int) -> Rules:
    keep = keep_probabilities(counts, settings.sample)
    rules = Rules(
        cbow=settings.architecture == "cbow",
        loss=settings.loss,
        dim=settings.dim,
        window=settings.window,
        negatives=settings.negatives,
        first_rate=settings.learning_rate,
        rate_drop_per_token=settings.learning_rate
        * (1 - _LAST_RATE)
        / (settings.epochs * n_tokens),
        keep=(keep * (2**32 - 1)).astype(np.uint32),
        kept_shares=keep * counts / (keep @ counts),
    )
    if settings.loss == "hs":
        path_offsets, path_steps = huffman_paths(counts)
        return replace(rules, path_offsets=path_offsets, path_steps=path_steps)
    noise_shares = noise_probabilities(counts)
    return replace(rules, noise=alias_table(noise_shares), noise_shares=noise_shares)


def keep_probabilities(counts: NDArray[np.int64], sample: float | None) -> NDArray[np.float64]:
    if sample == 0:
        return np.ones(len(counts))
    total = counts.sum(dtype=np.float64)
    threshold = sample * total if sample else max(_DEFAULT_SAMPLE * total, _LEAST_DEFAULT_THRESHOLD)
    ratio = threshold / counts
    return np.minimum(np.sqrt(ratio) + ratio, 1.0)


def noise_probabilities(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    weights = counts.astype(np.float64) ** _NOISE_POWER
    return weights / weights.sum()  # type: ignore[no-any-return]


def first_weights(settings: Word2VecSettings, n_words: int, seed: int) -> Weights:
    inputs = new_table(n_words, settings.dim)
    np.random.default_rng(seed).random(dtype=np.float32, out=inputs)
    inputs -= 0.5
    inputs *= 2 / settings.dim
    inputs[:, settings.dim :] = 0
    # NCE's bias starts at log q, so b - log(k q) starts at -log k for every word.
    shift = np.full(n_words, -np.log(settings.negatives), np.float32)
    return Weights(
        inputs, new_table(n_words, settings.dim), shift if settings.loss == "nce" else None
    )
