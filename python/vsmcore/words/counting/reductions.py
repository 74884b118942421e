"""From a row of weights to a word's vector. What is learned can then reduce a phrase's row too."""

import contextlib
import dataclasses
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.memory import require_memory
from vsmcore.backend.sparse import Sparse, multiply
from vsmcore.words.counting import svd
from vsmcore.words.counting.settings import CountModelSettings

_ITERATIONS = {"svd": 3, "nmf": 100, "plsa": 100, "lda": 10}
_INDEX_ENTRIES = 8  # Of a context's random vector.
_WORKING_COPIES = 3


def require_room(settings: CountModelSettings, n_words: int, n_contexts: int) -> None:
    if settings.reduction not in ("none", "select"):
        dim = (
            settings.dim
            if settings.reduction == "random"
            else min(settings.dim, n_words, n_contexts)
        )
        n_bytes = 4 * dim * (n_words + n_contexts) * _WORKING_COPIES // 2
        result = f"{n_words:,} words and {n_contexts:,} contexts at dimension {dim:,}"
        require_memory(n_bytes, result, "lower dim, raise min_count, or use reduction='none'")


@dataclasses.dataclass
class Reducer:
    """`basis` has a row for each context, or else lists the contexts that were selected."""

    settings: CountModelSettings
    seed: int
    basis: NDArray[Any]

    @classmethod
    def of(
        cls,
        weights: Sparse,
        totals: NDArray[np.float64],
        settings: CountModelSettings,
        seed: int,
        threads: int,
        progress: bool | None,
    ) -> "Reducer":
        reducer = cls(settings, seed, np.zeros(0, np.int32))
        kind = settings.reduction
        dim = settings.dim
        if kind == "select":
            reducer.basis = np.sort(np.argsort(-totals, kind="stable")[:dim]).astype(np.int32)
        elif kind == "random":
            reducer.basis = _index_vectors(weights.shape[1], dim, seed)
        elif kind == "svd":
            reducer.basis, values = svd.right_singular_vectors(
                weights, dim, reducer._iterations, seed, threads, progress
            )
            reducer.basis *= values ** (settings.power - 1)
        elif kind != "none":
            with _unconverged_allowed():
                reducer.basis = reducer._topics(weights)
        return reducer

    def reduced(self, weights: Sparse, threads: int) -> Any:
        kind = self.settings.reduction
        if kind == "none":
            return weights
        if kind == "select":
            return weights[:, self.basis]
        if kind in ("random", "svd"):
            return multiply(weights, self.basis, threads)
        if not weights.nnz:
            return np.zeros((weights.shape[0], self.basis.shape[1]), np.float32)
        model = self._topic_model(self.basis.shape[1])
        model.components_ = self.basis.T.copy()
        model.n_features_in_ = len(self.basis)
        if kind == "lda":
            from scipy.special import digamma

            totals = model.components_.sum(axis=1, keepdims=True)
            model.exp_dirichlet_component_ = np.exp(digamma(model.components_) - digamma(totals))
            model.doc_topic_prior_ = 1 / self.basis.shape[1]
        elif kind == "plsa":
            model.tol = 0  # Otherwise a row's vector would depend on when the others converge.
        with _unconverged_allowed():
            vectors = model.transform(weights).astype(np.float32, order="C")
        if kind == "plsa":
            vectors /= np.maximum(vectors.sum(axis=1, keepdims=True), 1e-30)
        return vectors

    @property
    def _iterations(self) -> int:
        return self.settings.iterations or _ITERATIONS[self.settings.reduction]

    def _topics(self, weights: Sparse) -> NDArray[np.float32]:
        topics = self._topic_model(min(self.settings.dim, *weights.shape)).fit(weights).components_
        if self.settings.reduction == "plsa":
            topics /= np.maximum(topics.sum(axis=1, keepdims=True), 1e-30)
        return np.ascontiguousarray(topics.T, np.float32)

    def _topic_model(self, dim: int) -> Any:
        """pLSA is NMF under the Kullback-Leibler loss, normalised (Gaussier and Goutte 2005)."""
        from sklearn.decomposition import NMF, LatentDirichletAllocation

        given = {"max_iter": self._iterations, "random_state": self.seed % 2**32}
        if self.settings.reduction == "lda":
            return LatentDirichletAllocation(dim, **given)
        if self.settings.reduction == "plsa":
            return NMF(dim, init="random", solver="mu", beta_loss="kullback-leibler", **given)
        return NMF(dim, init="nndsvd", **given)


def _index_vectors(n_contexts: int, dim: int, seed: int) -> NDArray[np.float32]:
    """A few random signs each, so that any two are nearly orthogonal (Kanerva et al. 2000)."""
    random = np.random.default_rng(seed)
    vectors = np.zeros((n_contexts, dim), np.float32)
    for _ in range(_INDEX_ENTRIES):
        signs = random.choice([-1, 1], n_contexts) / _INDEX_ENTRIES**0.5
        vectors[np.arange(n_contexts), random.integers(dim, size=n_contexts)] += signs
    return vectors


@contextlib.contextmanager
def _unconverged_allowed() -> Iterator[None]:
    """`iterations` is a budget, so reaching it is no fault."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield
