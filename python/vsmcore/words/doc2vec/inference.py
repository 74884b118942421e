"""Vectors for new documents. See csrc/cpu/doc2vec_inference.h."""

from dataclasses import dataclass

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


Rates = tuple[float, float]  # The first, and the one that the last epoch decays toward.


@dataclass(frozen=True)
class Inference:
    """`spec` has the rates of training, which drop once in all. `tables` are padded."""

    spec: Word2VecSpec
    tables: Weights
    seed: int

    def vectors(
        self, documents: Ragged, epochs: int, threads: int | None, rates: Rates | None = None
    ) -> NDArray[np.float32]:
        """An id past the vocabulary is an unknown word."""
        spec = self.spec
        rates = rates or (spec.first_rate, spec.first_rate - spec.rate_drop_per_token)
        vectors = np.empty((len(documents), spec.dim), np.float32)
        level = simd_level()

        def infer(some: Ragged, rows: NDArray[np.float32]) -> None:
            text = Text(some.ids, some.offsets, 0, 0, token_key=self.seed, noise_key=0)
            infer_documents(spec, self.tables, text, epochs, rates, rows, level)

        per_token = epochs * spec.decisions * spec.combined_dim
        tokens_per_call = max(int(_MULTIPLY_ADDS_PER_CALL / per_token), 1)
        if len(documents.ids) <= tokens_per_call:
            infer(documents, vectors)
        else:
            runs = runs_of(documents.offsets, tokens_per_call)
            do_in_parallel(
                lambda run: infer(documents[run], vectors[run]), runs, useful_threads(threads)
            )
        if not np.isfinite(vectors).all():
            raise diverged(rates[0])
        return vectors
