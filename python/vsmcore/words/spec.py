"""From settings and word counts to what the kernels need."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import alias_table, huffman_paths
from vsmcore._errors import DataError
from vsmcore.backend.word2vec_job import Word2VecSpec
from vsmcore.words.settings import Word2VecSettings
from vsmcore.words.start import InputRows

LONGEST_WHOLE_SEQUENCE = 10_000  # Shorter than a stretch, so that none is cut.

_LAST_RATE = 1e-4  # As a share of the first.
_DEFAULT_SAMPLE = 1e-4
_LEAST_DEFAULT_THRESHOLD = 100  # Occurrences. A share alone would thin a small corpus to nothing.


def make_spec(
    settings: Word2VecSettings,
    counts: NDArray[np.int64],
    n_tokens: int,
    input_rows: InputRows | None = None,
) -> Word2VecSpec:
    """`counts` are of the text at hand. Those of `input_rows` are of all the text so far."""
    keep = keep_probabilities(counts, settings.sample)
    if input_rows and input_rows.keep_probabilities is not None:
        keep = input_rows.keep_probabilities
    first = settings.learning_rate
    last = settings.final_learning_rate
    drop = first * (1 - _LAST_RATE) if last is None else first - last
    spec = Word2VecSpec(
        cbow=settings.architecture == "cbow",
        loss=settings.loss,
        combine=settings.combine,
        dim=settings.dim,
        window=settings.window,
        negatives=settings.negatives,
        full_windows=settings.full_windows,
        deterministic=settings.deterministic,
        first_rate=first,
        rate_drop_per_token=drop / (settings.epochs * n_tokens),
        keep=(keep * (2**32 - 1)).astype(np.uint32),
        kept_shares=keep * counts / (keep @ counts),
    )
    if input_rows and input_rows.parts:
        spec = replace(spec, part_offsets=input_rows.parts.offsets, parts=input_rows.parts.ids)
    if input_rows and input_rows.tree:
        spec = replace(spec, path_offsets=input_rows.tree.offsets, path_steps=input_rows.tree.ids)
    elif spec.has_tree:
        path_offsets, path_steps = huffman_paths(
            input_rows.vocabulary.counts if input_rows else counts
        )
        spec = replace(spec, path_offsets=path_offsets, path_steps=path_steps)
    if not spec.has_noise:
        return spec
    if input_rows and input_rows.noise_counts is not None:
        counts = input_rows.noise_counts
    noise_shares = noise_probabilities(counts, settings.noise_exponent)
    return replace(spec, noise=alias_table(noise_shares), noise_shares=noise_shares)


def keep_probabilities(counts: NDArray[np.int64], sample: float | None) -> NDArray[np.float64]:
    if sample == 0:
        return np.ones(len(counts))
    total = counts.sum(dtype=np.float64)
    threshold = sample * total if sample else max(_DEFAULT_SAMPLE * total, _LEAST_DEFAULT_THRESHOLD)
    ratio = threshold / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1.0)


def noise_probabilities(counts: NDArray[np.int64], exponent: float) -> NDArray[np.float64]:
    """A word that the text lacks is never noise."""
    weights = np.maximum(counts, 1).astype(np.float64) ** exponent * (counts > 0)
    return weights / weights.sum()  # type: ignore[no-any-return]


def for_whole_sequences(spec: Word2VecSpec, offsets: NDArray[np.int64]) -> Word2VecSpec:
    lengths = np.diff(offsets).astype(np.float64)
    if (longest := int(lengths.max())) > LONGEST_WHOLE_SEQUENCE:
        raise DataError(
            f"sequence {lengths.argmax() + 1:,} has {longest:,} tokens, and whole_sequence takes "
            f"up to {LONGEST_WHOLE_SEQUENCE:,}; use a window"
        )
    contexts = max(lengths @ lengths / lengths.sum() - 1, 1)
    return replace(spec, window=longest, full_windows=True, most_contexts=contexts)
