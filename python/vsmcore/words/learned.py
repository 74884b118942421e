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
from vsmcore.vectors.table import first_row_not_finite
from vsmcore.words.training import Run, diverged

KIND = "word2vec"
_BLOCK_FLOATS = 1 << 18


@dataclass
class Learned:
    settings: dict[str, Any]  # Those that it was trained with, whatever has been set since.
    vocabulary: Vocabulary
    run: Run
    source: Weights | Callable[[], Weights]  # A function while a kernel is changing the tables.
    cached_vectors: Vectors | None = None

    def weights(self) -> Weights:
        """The tables without their padding."""
        if not callable(self.source):
            return self.source
        padded, dim = self.source(), self.settings["dim"]
        # A blow-up in the very last step shows in no loss.
        if any(first_row_not_finite(table) is not None for table in (padded.input, padded.output)):
            raise diverged(self.settings["learning_rate"])
        return Weights(padded.input[:, :dim], padded.output[:, :dim], padded.shift)

    def vectors(self) -> Vectors:
        if callable(self.source):
            return Vectors._of(self.vocabulary._keys, self.weights().input.copy())
        if self.cached_vectors is None:
            self.cached_vectors = Vectors._of(self.vocabulary._keys, self.source.input)
        return self.cached_vectors

    def settle(self) -> None:
        """Lets go of the kernel, once training is over."""
        if callable(self.source):
            weights, padded = self.weights(), self.source().input
            with interrupts_deferred():
                self.source = replace(weights, input=_packed(padded, self.settings["dim"]))

    def padded_weights(self) -> Weights:
        """A copy that a kernel can train."""
        weights = self.weights()
        n_words, dim = weights.input.shape
        inputs, outputs = new_table(n_words, dim), new_table(n_words, dim)
        inputs[:, :dim], outputs[:, :dim] = weights.input, weights.output
        return Weights(inputs, outputs, None if weights.shift is None else weights.shift.copy())

    def save(self, path: PathLike) -> None:
        weights = self.weights()
        arrays = {"vectors": weights.input, "output": weights.output, **self.vocabulary._arrays()}
        if weights.shift is not None:
            arrays["shift"] = weights.shift
        tokenizer = self.vocabulary._keys.tokenizer
        records = {"settings": self.settings, "tokenizer": tokenizer, "run": self.run}
        _storage.write(path, KIND, records, arrays)

    @classmethod
    def from_stored(cls, stored: _storage.Stored, settings: dict[str, Any]) -> "Learned":
        vocabulary = Vocabulary._from_stored(stored)
        shape = len(vocabulary), settings["dim"]
        weights = Weights(
            stored.array("vectors", np.float32, *shape),
            stored.array("output", np.float32, *shape),
            stored.array("shift", np.float32, shape[0]) if settings["loss"] == "nce" else None,
        )
        return cls(settings, vocabulary, stored.record("run", Run), weights)


def _packed(padded: NDArray[np.float32], dim: int) -> NDArray[np.float32]:
    """Closes the gaps between rows in place, since a copy would set the peak of memory."""
    packed = padded.reshape(-1)[: len(padded) * dim].reshape(-1, dim)
    step = max(1, _BLOCK_FLOATS // dim)
    for start in range(0, len(padded), step):
        packed[start : start + step] = padded[start : start + step, :dim]
    return packed
