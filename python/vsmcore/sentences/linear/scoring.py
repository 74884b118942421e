"""Texts through a trained linear classifier, natively."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._caching import cached_property
from vsmcore._cpu import InputRows, LinearFeatures, LinearScorer
from vsmcore._errors import DataError
from vsmcore.backend.cpu import simd_level
from vsmcore.backend.parallel import slices_of
from vsmcore.sentences.linear.rows import padded, stored_rows
from vsmcore.text import Corpus, Tokenizer
from vsmcore.text.reading import as_corpus
from vsmcore.text.word_index import word_ids_of
from vsmcore.vectors import fasttext
from vsmcore.vectors.fasttext.word_vectors import spellings_of

NativeText = str | bytes | list[str]  # Folded already. A list holds the final tokens.

_MOST_DECODED_FLOATS = 1 << 24  # A larger quantised table is decoded a row at a time.
_WIDEST_UNPADDED = 8  # Filling a cache line would at least double such a row.
_MOST_PROJECTED_LABELS = 8
_MOST_TEXTS_PER_BATCH = 1 << 15
_RESULTS_PER_BATCH = 1 << 20


class TextBatch(NamedTuple):
    rows: slice
    texts: list[NativeText]


class TextScorer:
    """Its labels are numbered as in the model's dictionary. Any threads may share it."""

    def __init__(self, model: fasttext.FastTextFile, tokenizer: Tokenizer) -> None:
        self._model = model
        self._tokenizer = tokenizer
        self._splits_as_fasttext = tokenizer == Tokenizer()
        self._level = simd_level()
        self._features = _features_of(model, tokenizer)
        self._rows = _native_rows(stored_rows(model).table, self._level)
        self._output = padded(fasttext.rows_of(model.output))

    @cached_property
    def of_vectors(self) -> LinearScorer:
        """For its `vectors` and `rows_of`."""
        return self._native(self._rows, self._output)

    @cached_property
    def of_labels(self) -> LinearScorer:
        """For its `top`, `top_of_each` and `probabilities`."""
        n_labels = len(self._output)
        if n_labels > _MOST_PROJECTED_LABELS or self._model.arguments.dim <= 16:
            return self.of_vectors
        products = np.zeros((self._rows.n_rows, n_labels), np.uint32)
        projected = self._rows.projected(self._output, products, self._level)
        return self._native(projected, padded(np.eye(n_labels, dtype=np.float32)))

    def batches(self, texts: list[Any] | Corpus, results_per_text: int) -> Iterator[TextBatch]:
        """Few enough at a time that their results take little memory, and Ctrl-C is noticed."""
        size = min(_MOST_TEXTS_PER_BATCH, _RESULTS_PER_BATCH // results_per_text + 1)
        if isinstance(texts, Corpus):
            corpus = as_corpus(texts, self._tokenizer, known=self._known_words)
            sentences = _tokens_of(corpus)
            for rows in slices_of(len(corpus), size):
                yield TextBatch(rows, [next(sentences) for _ in range(rows.start, rows.stop)])
        else:
            for rows in slices_of(len(texts), size):
                yield TextBatch(rows, self._native_texts(texts[rows]))

    def top(self, text: str, k: int, threshold: float) -> list[tuple[int, float]]:
        """One text's likeliest labels. Even a `with` would take longer than a short text does."""
        try:
            native = text if self._splits_as_fasttext else self._native_texts([text])[0]
            return self.of_labels.top(native, k, threshold, True)
        except (UnicodeEncodeError, OverflowError):
            with scoring_errors():
                raise

    def _native_texts(self, texts: list[Any]) -> list[NativeText]:
        if not self._splits_natively:
            return list(_tokens_of(as_corpus(texts, self._tokenizer)))
        if set(map(type, texts)) == {str}:
            return texts if self._splits_as_fasttext else list(map(self._folded, texts))
        # A string is read alike whatever else is in its batch.
        others = [None if isinstance(text, str) else text for text in texts]
        tokens_of_others = _tokens_of(as_corpus(others, self._tokenizer))
        return [
            self._native_texts([str(text)])[0] if isinstance(text, str) else tokens
            for text, tokens in zip(texts, tokens_of_others, strict=True)
        ]

    def _folded(self, text: str) -> NativeText:
        folded = self._tokenizer._folded_lines(text.removeprefix("\ufeff"))
        return self._tokenizer.tokenize(text) if folded is None else folded

    @cached_property
    def _splits_natively(self) -> bool:
        return self._tokenizer._folded_lines("") is not None

    @cached_property
    def _known_words(self) -> set[str]:
        return set(self._model.dictionary.words)

    def _native(self, rows: InputRows, output: NDArray[np.float32]) -> LinearScorer:
        counts = np.require(self._model.dictionary.label_counts, np.int64, ["C", "A"])
        loss = self._model.arguments.loss
        return LinearScorer(self._features, rows, output, loss, counts, self._level)


@contextlib.contextmanager
def scoring_errors() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError:
        raise DataError("a text holds a lone surrogate") from None
    except OverflowError:
        raise DataError("the model is damaged: its weights hold NaN or infinity") from None


def _tokens_of(corpus: Corpus) -> Iterator[list[str]]:
    if corpus._all_words._keys.are_integers:
        return (list(map(str, items)) for items in corpus)
    return iter(corpus)


def _features_of(model: fasttext.FastTextFile, tokenizer: Tokenizer) -> LinearFeatures:
    dictionary = model.dictionary
    entries = word_ids_of(spellings_of([*dictionary.words, *dictionary.labels]))
    rows = stored_rows(model)
    buckets = positions = None
    if (kept := rows.kept_buckets) is not None:
        buckets, positions = kept[np.argsort(kept[:, 0], kind="stable")].T.copy()
    splitter = None if tokenizer._is_subword else tokenizer._splitter
    n_words = len(dictionary.words)
    return LinearFeatures(
        entries, n_words, model.arguments, buckets, positions, rows.is_pruned, splitter
    )


def _native_rows(table: NDArray[np.float32] | fasttext.QuantizedMatrix, level: str) -> InputRows:
    if isinstance(table, np.ndarray):
        return InputRows.dense(table, level)
    n_rows, dim = table.shape
    if n_rows * dim > _MOST_DECODED_FLOATS:
        return InputRows.quantized(table)
    rows = table.rows()
    return InputRows.dense(padded(rows)[:, :dim] if dim > _WIDEST_UNPADDED else rows, level)
