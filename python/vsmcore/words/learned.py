"""What word2vec has learned so far, and its place in a .vsm file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._files import PathLike
from vsmcore._progress import interrupts_deferred
from vsmcore.backend.word2vec_job import Weights, new_table
from vsmcore.text import Vocabulary
from vsmcore.vectors import Vectors
from vsmcore.vectors.formats import contents_of
from vsmcore.vectors.keyed_matrix import KeyedMatrix, first_row_not_finite
from vsmcore.vectors.subwords import Hashing, Subwords
from vsmcore.words.settings import Word2VecSettings
from vsmcore.words.start import InputRows
from vsmcore.words.training import Run, diverged

KIND = "word2vec"
_BLOCK_FLOATS = 1 << 18


@dataclass
class Learned:
    settings: dict[str, Any]  # Those that it was trained with, whatever has been set since.
    input_rows: InputRows
    run: Run
    source: Weights | Callable[[], Weights]  # A function while a kernel is changing the tables.
    cached_vectors: Vectors | None = None

    @property
    def vocabulary(self) -> Vocabulary:
        return self.input_rows.vocabulary

    def weights(self) -> Weights:
        """The tables without their padding."""
        if not callable(self.source):
            return self.source
        tables, dim = self.source(), self.settings["dim"]
        # A blow-up in the very last step shows in no loss.
        if any(first_row_not_finite(table) is not None for table in (tables.input, tables.output)):
            raise diverged(self.settings["learning_rate"])
        return Weights(tables.input[:, :dim], tables.output[:, :dim], tables.shift)

    def vectors(self) -> Vectors:
        if callable(self.source):
            return self._vectors_of(self.weights().input.copy())
        if self.cached_vectors is None:
            self.cached_vectors = self._vectors_of(self.source.input)
        return self.cached_vectors

    def _vectors_of(self, inputs: NDArray[np.float32]) -> Vectors:
        keys, input_rows = self.vocabulary._keys, self.input_rows
        if input_rows.parts is None:
            return Vectors._of(keys, inputs)
        hashing = Hashing(*self.settings["subwords"], self.settings["buckets"])  # type: ignore[call-arg]
        subwords = Subwords(hashing, input_rows.buckets, inputs[len(keys) :])
        return Vectors._of(keys, input_rows.parts.means(inputs), None, subwords)

    def settle(self) -> None:
        """Lets go of the kernel, once training is over."""
        if callable(self.source):
            weights, inputs = self.weights(), self.source().input
            with interrupts_deferred():
                self.source = replace(weights, input=_packed(inputs, self.settings["dim"]))

    def padded_weights(self) -> Weights:
        return padded(self.weights())

    def save(self, path: PathLike, **notes: object) -> None:
        weights, keys = self.weights(), self.vocabulary._keys
        if self.input_rows.parts is None:
            records, arrays = contents_of(KeyedMatrix(keys, weights.input))
        else:
            records, arrays = contents_of(self.vectors()._keyed_matrix())
            arrays["own"] = weights.input[: len(keys)]
        arrays |= {"output": weights.output, **self.vocabulary._arrays()}
        if weights.shift is not None:
            arrays["shift"] = weights.shift
        records |= {"settings": self.settings, "run": self.run, **notes}
        _storage.write(path, KIND, records, arrays)

    @classmethod
    def from_stored(cls, stored: _storage.Stored, settings: Word2VecSettings) -> "Learned":
        input_rows = InputRows.of(Vocabulary._from_stored(stored), settings._hashing)
        shape = len(input_rows.vocabulary), settings.dim
        inputs = stored.array("vectors" if input_rows.parts is None else "own", np.float32, *shape)
        if input_rows.parts is not None:
            size = len(input_rows.buckets)
            inputs = np.vstack(
                [inputs, stored.array("subwords.vectors", np.float32, size, shape[1])]
            )
        weights = Weights(
            inputs,
            stored.array("output", np.float32, *shape),
            stored.array("shift", np.float32, shape[0]) if settings.loss == "nce" else None,
        )
        return cls(settings.get_params(), input_rows, stored.record("run", Run), weights)


def padded(weights: Weights) -> Weights:
    """A copy that a kernel can train."""
    dim = weights.input.shape[1]
    inputs, outputs = new_table(*weights.input.shape), new_table(*weights.output.shape)
    inputs[:, :dim], outputs[:, :dim] = weights.input, weights.output
    return Weights(inputs, outputs, None if weights.shift is None else weights.shift.copy())


def _packed(table: NDArray[np.float32], dim: int) -> NDArray[np.float32]:
    """Closes the gaps between rows in place, since a copy would set the peak of memory."""
    packed = table.reshape(-1)[: len(table) * dim].reshape(-1, dim)
    step = max(1, _BLOCK_FLOATS // dim)
    for start in range(0, len(table), step):
        packed[start : start + step] = table[start : start + step, :dim]
    return packed
