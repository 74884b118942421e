"""What word2vec has learned so far, and its place in a .vsm file."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, DivergenceError, SettingError
from vsmcore._model import Epoch
from vsmcore._signals import interrupts_deferred
from vsmcore.backend.word2vec_job import Tally, Weights, new_table
from vsmcore.text import Vocabulary
from vsmcore.vectors import Vectors
from vsmcore.vectors.fasttext import Arguments, FastTextFile
from vsmcore.vectors.fasttext.word_vectors import model_of
from vsmcore.vectors.formats import contents_of
from vsmcore.vectors.keyed_matrix import KeyedMatrix, first_row_not_finite
from vsmcore.vectors.subwords import Hashing, Subwords, mean_rows
from vsmcore.words.settings import Word2VecSettings
from vsmcore.words.start import InputRows, vectors_per_output

if TYPE_CHECKING:
    from typing_extensions import Self

_BLOCK_FLOATS = 1 << 18


@dataclass
class Word2VecState:
    """All that a checkpoint needs beside the weights. The sums are over the present epoch."""

    corpus_fingerprint: str
    history: list[Epoch] = field(default_factory=list)
    tokens_done: int = 0
    loss: float = 0.0
    predictions: float = 0.0
    seconds: float = 0.0
    number: int = 0  # Of the runs that the model has had before this one.
    total_loss: float = 0.0  # Over the finished epochs.
    workers: int = 0  # Of a cluster.
    steps: int = 0  # That they have all finished, in the whole run.

    def __post_init__(self) -> None:
        if min(self.tokens_done, self.number, self.workers, self.steps) < 0:
            raise ValueError("a count is negative")  # Only a damaged file has one.

    @property
    def mean_loss(self) -> float:
        return self.loss / max(self.predictions, 1)

    def seed_from(self, seed: int) -> int:
        """Each run over the same text draws afresh."""
        return seed + (self.number << 64)

    def require_same_start(self, fresh: "Word2VecState") -> None:
        if self.workers != fresh.workers:
            workers = f"{self.workers or 'no'} workers, not {fresh.workers or 'none'}"
            raise SettingError(f"the checkpoint was trained with {workers}")
        if self.corpus_fingerprint != fresh.corpus_fingerprint:
            raise DataError("the checkpoint was trained on other text; resume with the same data")

    def add(self, tally: Tally, seconds: float) -> None:
        self.tokens_done += tally.tokens
        self.loss += tally.loss
        self.predictions += tally.predictions
        self.seconds += seconds

    def close_epoch(self, n_tokens: int) -> None:
        epoch = Epoch(
            number=len(self.history) + 1,
            loss=self.mean_loss,
            seconds=self.seconds,
            words_per_second=n_tokens / self.seconds,
        )
        self.history.append(epoch)
        self.total_loss += self.loss
        self.loss = self.predictions = self.seconds = 0.0


@dataclass
class FittedWord2Vec:
    settings: dict[str, Any]
    input_rows: InputRows
    state: Word2VecState
    source: Weights | Callable[[], Weights]  # In training, it gives the kernel's padded tables.
    cached_vectors: Vectors | None = None

    @property
    def vocabulary(self) -> Vocabulary:
        return self.input_rows.vocabulary

    def tables(self) -> Weights:
        """The padded tables of a model that is in training."""
        assert callable(self.source)
        return self.source()

    def weights(self) -> Weights:
        """The tables without their padding."""
        if not callable(self.source):
            _storage.verify_array(self.source.input)  # They may be mapped from a file.
            _storage.verify_array(self.source.output)
            return self.source
        tables = self.source()
        dim = self.settings["dim"]
        # A blow-up in the very last step shows in no loss.
        if any(first_row_not_finite(table) is not None for table in (tables.input, tables.output)):
            raise diverged(self.settings["learning_rate"])
        outputs = tables.output_vectors(dim).reshape(len(tables.output), -1)
        return Weights(tables.input[:, :dim], outputs, tables.shift)

    def resumed(self, fresh: Word2VecState) -> "Self":
        """A checkpoint's, ready to train on."""
        self.state.require_same_start(fresh)
        tables = padded(self.weights())
        return replace(self, source=lambda: tables)

    def vectors(self) -> Vectors:
        if callable(self.source):
            return self._vectors_of(self.weights().input.copy())
        if self.cached_vectors is None:
            self.cached_vectors = self._vectors_of(self.source.input)
        return self.cached_vectors

    def _vectors_of(self, inputs: NDArray[np.float32]) -> Vectors:
        keys = self.vocabulary._keys
        input_rows = self.input_rows
        if input_rows.parts is None:
            return Vectors._of(keys, inputs)
        hashing = Hashing(*self.settings["subwords"], self.settings["buckets"])  # type: ignore[call-arg]
        subwords = Subwords(hashing, input_rows.buckets, inputs[len(keys) :])
        return Vectors._of(keys, mean_rows(input_rows.parts, inputs), None, subwords)

    def settle(self) -> None:
        """Lets go of the kernel, once training is over."""
        if callable(self.source):
            weights = self.weights()
            inputs = self.source().input
            with interrupts_deferred():
                self.source = replace(weights, input=_packed(inputs, self.settings["dim"]))

    def contents(self) -> _storage.Contents:
        weights = self.weights()
        keys = self.vocabulary._keys
        if self.input_rows.parts is None:
            records, arrays = contents_of(KeyedMatrix(keys, weights.input))
        else:
            records, arrays = contents_of(self.vectors()._keyed_matrix())
            arrays["own"] = weights.input[: len(keys)]
        return self._with_the_rest(records, arrays, weights)

    def _with_the_rest(
        self, records: dict[str, object], arrays: _storage.Arrays, weights: Weights
    ) -> _storage.Contents:
        """A file's contents, given those that hold the input table."""
        arrays = arrays | {"output": weights.output, **self.input_rows.arrays()}
        if weights.shift is not None:
            arrays["shift"] = weights.shift
        return records | {"settings": self.settings, "run": self.state}, arrays

    def as_fasttext(self) -> FastTextFile:
        settings = self.settings
        arguments = Arguments(
            model=settings["architecture"],
            loss="hs" if settings["loss"] == "hs" else "ns",
            window=settings["window"],
            epochs=settings["epochs"],
            negatives=settings["negatives"],
            min_count=settings["min_count"] or 1,
            sample=Arguments.sample if settings["sample"] is None else settings["sample"],
        )
        keyed = self.vectors()._keyed_matrix()
        outputs = self.weights().output[:, : settings["dim"]]  # fastText has one loss at a time.
        return model_of(keyed, arguments, self.vocabulary.counts, outputs)

    @classmethod
    def from_stored(cls, stored: _storage.Stored, settings: Word2VecSettings) -> "FittedWord2Vec":
        input_rows = InputRows.of(Vocabulary._from_stored(stored), settings._hashing)
        input_rows = input_rows.with_tree_in(stored)
        shape = len(input_rows.vocabulary), settings.dim
        if input_rows.parts is None:
            inputs = stored.mapped_array("vectors", np.float32, *shape)
        else:
            inputs = stored.array("own", np.float32, *shape)
            size = len(input_rows.buckets)
            inputs = np.vstack(
                [inputs, stored.array("subwords.vectors", np.float32, size, shape[1])]
            )
        weights = stored_weights(stored, inputs, shape[0], settings.loss)
        return cls(settings.get_params(), input_rows, stored.record("run", Word2VecState), weights)


def stored_weights(
    stored: _storage.Stored,
    inputs: NDArray[np.float32],
    n_words: int,
    loss: str,
    n_concatenated: int = 1,
) -> Weights:
    width = inputs.shape[1] * vectors_per_output(loss, n_concatenated)
    outputs = stored.mapped_array("output", np.float32, n_words, width)
    shift = stored.array("shift", np.float32, n_words) if loss == "nce" else None
    return Weights(inputs, outputs, shift)


def diverged(rate: float) -> DivergenceError:
    return DivergenceError(f"training diverged; use a learning rate below {rate:g}")


def padded(weights: Weights) -> Weights:
    """A copy that a kernel can train."""
    dim = weights.input.shape[1]
    inputs = new_table(*weights.input.shape)
    outputs = new_table(len(weights.output), weights.vectors_per_output * inputs.shape[1])
    tables = Weights(inputs, outputs, None if weights.shift is None else weights.shift.copy())
    inputs[:, :dim] = weights.input
    tables.output_vectors(dim)[...] = weights.output_vectors(dim)
    return tables


def _packed(table: NDArray[np.float32], dim: int) -> NDArray[np.float32]:
    """Closes the gaps between rows in place, since a copy would set the peak of memory."""
    packed = table.reshape(-1)[: len(table) * dim].reshape(-1, dim)
    step = max(1, _BLOCK_FLOATS // dim)
    for start in range(0, len(table), step):
        packed[start : start + step] = table[start : start + step, :dim]
    return packed
