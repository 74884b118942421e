"""Vectors for new documents. See csrc/cpu/doc2vec_inference.h."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import infer_documents
from vsmcore._ragged import Ragged
from vsmcore.backend.cores import useful_threads
from vsmcore.backend.cpu import simd_level
from vsmcore.backend.parallel import do_in_parallel, runs_of
from vsmcore.backend.word2vec_job import Text, Weights, Word2VecSpec
from vsmcore.words.fitted import diverged

_MULTIPLY_ADDS_PER_CALL = 1e8  # A few milliseconds, so that threads finish together.


@dataclass(frozen=True)
class Inference:
    """The spec's rate drops once a run, and `tables` are padded."""

    spec: Word2VecSpec
    tables: Weights
    seed: int

    def with_rates(self, first: float, last: float) -> "Inference":
        spec = replace(self.spec, first_rate=first, rate_drop_per_token=first - last)
        return replace(self, spec=spec)

    def vectors(self, documents: Ragged, epochs: int, threads: int | None) -> NDArray[np.float32]:
        """An id past the vocabulary is an unknown word."""
        vectors = self._inferred(documents, epochs, threads)
        # Subsampling can drop every word of a short text in every epoch.
        if len(rows := np.flatnonzero(~vectors.any(axis=1))):
            spec = replace(self.spec, keep=np.full_like(self.spec.keep, 2**32 - 1))
            vectors[rows] = replace(self, spec=spec)._inferred(
                documents.take(rows), epochs, threads
            )
        return vectors

    def _inferred(self, documents: Ragged, epochs: int, threads: int | None) -> NDArray[np.float32]:
        spec = replace(self.spec, rate_drop_per_token=self.spec.rate_drop_per_token / epochs)
        vectors = np.empty((len(documents), spec.dim), np.float32)
        level = simd_level()

        def infer(run: slice) -> None:
            some = documents[run]
            text = Text(some.ids, some.offsets, 0, 0, token_key=self.seed, noise_key=0)
            infer_documents(spec, self.tables, text, epochs, vectors[run], level)

        per_token = epochs * spec.decisions * spec.combined_dim
        runs = list(runs_of(documents.offsets, max(int(_MULTIPLY_ADDS_PER_CALL / per_token), 1)))
        do_in_parallel(infer, runs, useful_threads(threads) if len(runs) > 1 else 1)
        if not np.isfinite(vectors).all():
            raise diverged(spec.first_rate)
        return vectors
