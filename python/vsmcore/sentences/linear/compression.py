"""Making a linear classifier small: pruning, and product quantisation (Joulin et al. 2017)."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore.sentences.linear.rows import Tables, padded, stored_rows
from vsmcore.vectors import fasttext
from vsmcore.vectors.fasttext import FastTextFile, QuantizedMatrix
from vsmcore.vectors.fasttext.matrices import blocks_of


def pruned(
    model: FastTextFile, max_rows: int, log_counts: NDArray[np.float16] | None = None
) -> FastTextFile:
    """With the longest rows of words and buckets, and that of the end of a text.

    Given how often each is used, a row's length counts for more if it is frequent.
    """
    rows = stored_rows(model)
    table = rows.table
    assert isinstance(table, np.ndarray)
    if max_rows >= model.input.shape[0]:
        return model
    _storage.verify_array(table)
    dictionary = model.dictionary
    n_words = len(dictionary.words)
    squares = np.concatenate(
        [np.einsum("ij,ij->i", table[block], table[block]) for block in blocks_of(table)]
    )
    counts = None if log_counts is None else np.expm1(log_counts, dtype=np.float32)
    if counts is not None:
        squares *= (1 + counts) ** 0.75
    if fasttext.END_OF_LINE in dictionary.words:
        squares[dictionary.words.index(fasttext.END_OF_LINE)] = np.inf
    kept = np.sort(np.argsort(-squares, kind="stable")[:max_rows])
    words = kept[kept < n_words]
    buckets = kept[len(words) :] - n_words
    if rows.kept_buckets is not None:
        buckets = rows.kept_buckets[buckets, 0]
    dictionary = replace(
        dictionary,
        words=[dictionary.words[word] for word in words.tolist()],
        word_counts=dictionary.word_counts[words],
        kept_buckets=np.column_stack([buckets, np.arange(len(buckets))]).astype(np.int32),
    )
    kept_rows = table[kept]
    if counts is not None:  # A text's mean will be of fewer rows, which would make it too sure.
        kept_rows *= (1 + counts[kept].sum()) / (1 + counts.sum())
    return replace(model, dictionary=dictionary, input=kept_rows)


def trainable(model: FastTextFile) -> tuple[FastTextFile, Tables]:
    """A copy whose matrices are views of the tables."""
    rows = stored_rows(model)
    dim = model.arguments.dim
    assert isinstance(rows.table, np.ndarray)
    _storage.verify_array(rows.table)
    tables = Tables(padded(rows.table), padded(fasttext.rows_of(model.output)))
    inputs = rows._replace(table=tables.input[:, :dim]).as_input(
        len(model.dictionary.words), model.arguments.n_buckets
    )
    return replace(model, input=inputs, output=tables.output[:, :dim]), tables


def quantized(
    model: FastTextFile, part_size: int, norms: bool, output: bool, seed: int, threads: int | None
) -> FastTextFile:
    assert not isinstance(model.input, QuantizedMatrix)
    if isinstance(table := stored_rows(model).table, np.ndarray):
        _storage.verify_array(table)
    model = replace(model, input=QuantizedMatrix.of(model.input, part_size, norms, seed, threads))
    if not output:
        return model
    rows = fasttext.rows_of(model.output)
    return replace(model, output=QuantizedMatrix.of(rows, 2, norms, seed, threads))
