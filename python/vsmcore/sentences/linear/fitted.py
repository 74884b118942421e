"""What a linear classifier has learned, and its place in a .vsm file."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._caching import cached_property
from vsmcore._model import Epoch
from vsmcore.sentences.linear.rows import StoredRows, stored_rows
from vsmcore.sentences.linear.scoring import TextScorer
from vsmcore.text import Tokenizer, Vocabulary
from vsmcore.text.keys import Keys
from vsmcore.text.labels import Classes
from vsmcore.vectors import Vectors, fasttext
from vsmcore.vectors.fasttext import AnyMatrix, QuantizedMatrix
from vsmcore.vectors.fasttext.word_vectors import vectors_of


@dataclass
class LinearState:
    """All that a checkpoint needs beside the weights. The sums are over the present epoch."""

    data_fingerprint: str = ""
    learning_rate: float = 0.0  # That of the first step.
    calibration: float | None = None  # As in `Descent`.
    history: list[Epoch] = field(default_factory=list)
    texts_done: int = 0
    loss: float = 0.0
    n_examples: int = 0
    seconds: float = 0.0

    def __post_init__(self) -> None:
        if min(self.texts_done, self.n_examples) < 0 or self.calibration == 0:
            raise ValueError("a number is out of range")  # Only a damaged file has one.

    @property
    def mean_loss(self) -> float:
        return self.loss / max(self.n_examples, 1)


@dataclass
class FittedLinear:
    """Label i of `model` is class `class_numbers[i]`."""

    settings: dict[str, Any]
    model: fasttext.FastTextFile
    tokenizer: Tokenizer
    classes: Classes
    class_numbers: NDArray[np.int32]
    state: LinearState = field(default_factory=LinearState)
    # How often training used each stored row. Only pruning needs it, after the preconditioned
    # optimiser, which leaves rare rows long.
    log_row_counts: NDArray[np.float16] | None = None

    @cached_property
    def scorer(self) -> TextScorer:
        return TextScorer(self.model, self.tokenizer)

    def forget_sums(self) -> None:
        """The scorer keeps sums of rows, which training makes stale."""
        vars(self).pop("scorer", None)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        dictionary = self.model.dictionary
        return Vocabulary(Keys.of(dictionary.words, self.tokenizer), dictionary.word_counts)

    def word_vectors(self) -> Vectors:
        rows = stored_rows(self.model)
        table = rows.table
        if isinstance(table, np.ndarray):
            table = table.view()
            table.flags.writeable = False  # Or `vectors_of` would work in it.
        dictionary = replace(self.model.dictionary, kept_buckets=rows.kept_buckets)
        compact = replace(self.model, dictionary=dictionary, input=table)
        keyed = vectors_of(compact, "the model", len(dictionary.words), "utf-8", "replace")
        return Vectors._of(*keyed._replace(keys=Keys(keyed.keys.arrays, self.tokenizer)))

    def contents(self) -> _storage.Contents:
        dictionary = self.model.dictionary
        rows = stored_rows(self.model)
        records = {
            "settings": self.settings,
            "tokenizer": self.tokenizer,
            "arguments": self.model.arguments,
            "n_tokens": dictionary.n_tokens,
            "is_pruned": rows.is_pruned,
            "state": self.state,
        }
        arrays: _storage.Arrays = {
            **self.vocabulary._arrays(),
            **self.classes.arrays(),
            **_storage.under("labels.", Keys.of(dictionary.labels, self.tokenizer).arrays),
            "labels.counts": dictionary.label_counts,
            "labels.classes": self.class_numbers,
            **_arrays_of("input", rows.table),
            **_arrays_of("output", self.model.output),
        }
        if rows.kept_buckets is not None:
            arrays["kept_buckets"] = rows.kept_buckets
        if self.log_row_counts is not None:
            arrays["log_row_counts"] = self.log_row_counts
        return records, arrays

    @classmethod
    def from_stored(cls, stored: _storage.Stored, settings: dict[str, Any]) -> "FittedLinear":
        model = _model_in(stored)
        classes = Classes.from_stored(stored)
        numbers = stored.array("labels.classes", np.int32, len(model.dictionary.labels))
        if not classes or not np.array_equal(np.sort(numbers), np.arange(len(classes))):
            raise stored.damaged("its labels are not its classes")
        tokenizer = stored.record("tokenizer", Tokenizer)
        state = stored.record("state", LinearState)
        log_counts = None
        if "log_row_counts" in stored.arrays:
            log_counts = stored.array(
                "log_row_counts", np.float16, stored_rows(model).table.shape[0]
            )
            if not np.all((log_counts >= 0) & (log_counts < 50)):
                raise stored.damaged("its counts are out of range")
        return cls(settings, model, tokenizer, classes, numbers, state, log_counts)


def _arrays_of(name: str, matrix: AnyMatrix) -> _storage.Arrays:
    if isinstance(matrix, QuantizedMatrix):
        return _storage.under(f"{name}.", matrix.arrays())
    return {name: matrix if isinstance(matrix, np.ndarray) else fasttext.rows_of(matrix)}


def _matrix_in(
    stored: _storage.Stored, name: str, n_rows: int, dim: int
) -> NDArray[np.float32] | QuantizedMatrix:
    if f"{name}.codes" in stored.arrays:
        return QuantizedMatrix.from_stored(stored.part(f"{name}."), n_rows, dim)
    return stored.mapped_array(name, np.float32, n_rows, dim)


def _model_in(stored: _storage.Stored) -> fasttext.FastTextFile:
    arguments = stored.record("arguments", fasttext.Arguments)
    words = Keys.from_stored(stored)
    labels = Keys.from_stored(stored.part("labels."))
    sizes = (arguments.word_ngrams, arguments.n_buckets, arguments.shortest, arguments.longest)
    if words.are_integers or labels.are_integers or max(map(abs, sizes)) >= 2**31:
        raise stored.damaged("its dictionary or its settings are out of range")
    kept = None
    if "kept_buckets" in stored.arrays:
        kept = stored.array("kept_buckets", np.int32, None, 2)
    n_rows = len(words) + (arguments.n_buckets if kept is None else len(kept))
    table = _matrix_in(stored, "input", n_rows, arguments.dim)
    rows = StoredRows(table, kept, stored.record("is_pruned", bool))
    if not rows.fits(arguments):
        raise stored.damaged("its list of kept buckets is wrong")
    dictionary = fasttext.Dictionary(
        words=words.in_order,
        word_counts=stored.array("counts", np.int64, len(words)),
        labels=labels.in_order,
        label_counts=stored.array("labels.counts", np.int64, len(labels)),
        n_tokens=stored.record("n_tokens", int),
        kept_buckets=kept if rows.is_pruned else None,
    )
    inputs = rows.as_input(len(words), arguments.n_buckets)
    output = _matrix_in(stored, "output", len(labels), arguments.dim)
    if isinstance(output, np.ndarray):
        _storage.verify_array(output)
    model = fasttext.FastTextFile(arguments, dictionary, inputs, output)
    if fault := model.fault():
        raise stored.damaged(fault)
    return model
