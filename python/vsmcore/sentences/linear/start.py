"""An untrained linear classifier for some data: its dictionary, and its first weights."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError
from vsmcore.backend.memory import require_memory, stride_for
from vsmcore.backend.parallel import slices_of
from vsmcore.sentences.linear.examples import BucketCounts, class_counts, fingerprint_of, words_of
from vsmcore.sentences.linear.fitted import FittedLinear, LinearState
from vsmcore.sentences.linear.rows import StoredRows, Tables, padded_zeros
from vsmcore.sentences.linear.settings import LinearSettings, arguments_for
from vsmcore.text.labelled_corpus import LabelledCorpus
from vsmcore.text.labels import Classes
from vsmcore.vectors import Vectors, fasttext
from vsmcore.vectors.fasttext import END_OF_LINE, LABEL_PREFIX
from vsmcore.vectors.pretrained import rows_by_token

_PRETRAINED_LENGTH = 8
_CACHED_FLOATS = 1 << 14


class Start(NamedTuple):
    fitted: FittedLinear
    tables: Tables
    ngrams: BucketCounts


def start_for(
    data: LabelledCorpus, settings: LinearSettings, pretrained: Vectors | None, seed: int
) -> Start:
    classes, class_numbers, label_counts = _labels_of(data, settings.min_label_count)
    words, word_counts = _words_of(data, settings)
    given = {} if pretrained is None else _usable_rows(pretrained, data)
    if given:
        known = set(words)
        words += [word for word in given if word not in known]
        word_counts = np.append(word_counts, np.zeros(len(words) - len(known), np.int64))
    dictionary = fasttext.Dictionary(
        words=words,
        word_counts=word_counts,
        labels=[LABEL_PREFIX + classes.names[number] for number in class_numbers],
        label_counts=label_counts,
        n_tokens=data.corpus.n_tokens + len(data.corpus) + len(data.targets.ids),
    )
    arguments = arguments_for(
        settings, data, len(classes), None if pretrained is None else pretrained.dim
    )
    ngrams = BucketCounts(data.corpus, arguments)
    buckets = ngrams.used_buckets()
    dim = arguments.dim
    n_rows = len(words) + len(buckets)
    n_bytes = 4 * n_rows * stride_for(dim)
    require_memory(n_bytes, "the model", "lower dim, buckets or max_vocabulary")
    tables = Tables(padded_zeros(n_rows, dim), padded_zeros(len(classes), dim))
    word_rows = tables.input[: len(words), :dim]
    _initialize(word_rows, tables.output[:, :dim], settings, seed)
    if pretrained is not None:
        ids = [row for row, word in enumerate(words) if word in given]
        word_rows[ids] = pretrained._host_rows(np.array([given[words[row]] for row in ids]))
        if settings.optimizer == "preconditioned":
            n_ngrams = ngrams.of_words.sum() + ngrams.of_characters.sum()
            rows_per_word = 1 + n_ngrams / data.corpus.n_tokens
            word_rows[ids] = _standardized(word_rows[ids], word_counts[ids], rows_per_word)

    inputs = StoredRows.of_used(tables.input[:, :dim], buckets)
    model = fasttext.FastTextFile(
        arguments,
        dictionary,
        inputs.as_input(len(words), arguments.n_buckets),
        tables.output[:, :dim],
    )
    state = LinearState(fingerprint_of(data))
    tokenizer = data.corpus._tokenizer
    fitted = FittedLinear(settings.get_params(), model, tokenizer, classes, class_numbers, state)
    return Start(fitted, tables, ngrams)


def _standardized(
    vectors: NDArray[np.float32], counts: NDArray[np.int64], rows_per_word: float
) -> NDArray[np.float32]:
    """Centred, and long enough to count in a mean that is mostly of n-grams."""
    mean = np.average(vectors, axis=0, weights=counts + 1e-6).astype(np.float32)
    centred: NDArray[np.float32] = vectors - mean
    length = np.linalg.norm(centred, axis=1).mean()
    return centred * (_PRETRAINED_LENGTH * rows_per_word / length) if length else vectors


def _initialize(
    word_rows: NDArray[np.float32], output: NDArray[np.float32], settings: LinearSettings, seed: int
) -> None:
    """One of the two layers must start away from zero, or neither would ever move."""
    generator = np.random.default_rng(seed)
    n_labels, dim = output.shape
    if settings.optimizer == "sgd":
        for rows in slices_of(len(word_rows), _CACHED_FLOATS // dim + 1):
            values = generator.random(word_rows[rows].shape, np.float32)
            values -= 0.5
            np.multiply(values, 2 / dim, out=word_rows[rows])
    elif n_labels <= dim:
        np.fill_diagonal(output, 1)
    else:
        output[:] = generator.standard_normal(output.shape) / np.sqrt(dim)


def _labels_of(
    data: LabelledCorpus, min_count: int
) -> tuple[Classes, NDArray[np.int32], NDArray[np.int64]]:
    """The classes that are kept, and their numbers and counts from the most frequent down."""
    counts = class_counts(data)
    kept = np.flatnonzero(counts >= min_count)
    if len(kept) < min(2, len(counts)) or not len(kept):
        raise DataError(f"too few labels reach min_label_count={min_count}; a classifier needs two")
    classes = Classes([data.classes.labels[number] for number in kept], data.classes.is_multilabel)
    order = np.argsort(-counts[kept], kind="stable").astype(np.int32)
    return classes, order, counts[kept][order]


def _words_of(
    data: LabelledCorpus, settings: LinearSettings
) -> tuple[list[str], NDArray[np.int64]]:
    """From the most frequent down, with the end of a text among them."""
    corpus = data.corpus._with_limits(settings.min_count, settings.max_vocabulary)
    words = words_of(corpus).in_order[: len(corpus.vocabulary)]
    is_word = np.fromiter(map(_is_word, words), bool, len(words))
    words = list(itertools.compress(words, is_word.tolist()))
    counts = corpus.vocabulary.counts[is_word]
    place = int(np.count_nonzero(counts >= len(corpus)))
    words.insert(place, END_OF_LINE)
    return words, np.insert(counts, place, len(corpus))


def _usable_rows(pretrained: Vectors, data: LabelledCorpus) -> dict[str, int]:
    """The vectors' rows, by the words that they are for."""
    vocabulary = data.corpus.vocabulary
    rows = rows_by_token(pretrained, vocabulary)
    rows = {word: row for word, row in rows.items() if _is_word(word)}
    if rows.keys().isdisjoint(map(str, vocabulary.keys)):
        raise DataError("the vectors have no word of the vocabulary")
    return rows


def _is_word(token: str) -> bool:
    return token != END_OF_LINE and not token.startswith(LABEL_PREFIX)
