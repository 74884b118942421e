"""Models that treat all words alike (Mitchell and Lapata 2010; Guevara 2010).

A longer phrase is composed from the right, and its unknown words are left out.
"""

import abc
import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from vsmcore import _storage
from vsmcore._settings import setting, with_default
from vsmcore.backend.sparse import is_sparse
from vsmcore.composition.base import (
    Composition,
    Floats,
    ObservedPhrases,
    Phrase,
    Space,
    observed_targets,
)
from vsmcore.composition.ridge import RidgeSettings, regress, with_one
from vsmcore.composition.sums import sums_of
from vsmcore.text.file_options import Reading
from vsmcore.text.word_index import are_strings

if TYPE_CHECKING:
    from typing_extensions import Unpack

_FEWEST_FOR_CORPUS = 16


class _Mixture(Composition):
    @abc.abstractmethod
    def _pair(self, u: Floats, v: Floats, learned: _storage.Arrays) -> Any: ...

    def _learn(self, space: Space, examples: ObservedPhrases | None) -> _storage.Arrays:
        return {}

    def _usable_part(self, space: Space, phrase: Phrase) -> Phrase:
        return tuple(word for word in phrase if space.key_of(word) is not None)

    def _compose(self, space: Space, learned: _storage.Arrays, phrases: list[Phrase]) -> Floats:
        return functools.reduce(
            lambda v, u: self._pair(u, v, learned), space.columns(phrases)[::-1]
        )


class Additive(_Mixture):
    """Composes word vectors u and v as u + v."""

    _kind = "additive"

    def encode(self, phrases: Any, **reading: "Unpack[Reading]") -> Floats:
        """A vector for a string, or a matrix for a Path's lines, strings or tuples of words."""
        space = self._require_fitted().space
        is_many = are_strings(phrases) and len(phrases) >= _FEWEST_FOR_CORPUS
        if not is_many or reading or is_sparse(space.vectors.matrix):
            return super().encode(phrases, **reading)
        return sums_of(space, phrases)

    def _pair(self, u: Floats, v: Floats, learned: _storage.Arrays) -> Any:
        return u + v


class Multiplicative(_Mixture):
    """Composes word vectors u and v as their element-wise product, u * v."""

    _kind = "multiplicative"

    def _pair(self, u: Floats, v: Floats, learned: _storage.Arrays) -> Any:
        return u * v


class _Weighted(_Mixture):
    """A sum of terms. Their weights are the settings, unless observed phrases give better ones."""

    @abc.abstractmethod
    def _terms(self, u: Floats, v: Floats) -> tuple[Floats | int, list[Floats]]:
        """The fixed part, and a term for each weight."""

    @property
    def weights(self) -> dict[str, float]:
        """The weights in use, by the names of their settings."""
        return dict(
            zip(self._names(), self._require_fitted().learned["weights"].tolist(), strict=True)
        )

    def _names(self) -> list[str]:
        return [name for name in self._declared if name not in Composition._declared]

    def _learn(self, space: Space, examples: ObservedPhrases | None) -> _storage.Arrays:
        if examples is None:
            return {"weights": np.array([getattr(self, name) for name in self._names()], float)}
        phrases, targets = observed_targets(examples, space.vectors.dim)
        fixed, terms = self._terms(*space.columns(phrases))
        inputs = np.column_stack([term.ravel() for term in terms]).astype(float)
        return {"weights": np.linalg.lstsq(inputs, (targets - fixed).ravel(), rcond=None)[0]}

    def _pair(self, u: Floats, v: Floats, learned: _storage.Arrays) -> Any:
        fixed, terms = self._terms(u, v)
        return fixed + sum(
            w * term for w, term in zip(learned["weights"].tolist(), terms, strict=True)
        )

    def _check_learned(self, learned: _storage.Stored, dim: int) -> None:
        learned.array("weights", np.float64, len(self._names()))


class WeightedAdditive(_Weighted):
    """Composes word vectors u and v as the weighted sum `left * u + right * v`."""

    left: float = setting(0.5, "The weight of the first word.")
    right: float = setting(0.5, "The weight of the second word.")

    _kind = "weighted-additive"

    def _terms(self, u: Floats, v: Floats) -> tuple[Floats | int, list[Floats]]:
        return 0, [u, v]


class Combined(_Weighted):
    """Composes word vectors u and v as `left * u + right * v + product * (u * v)`."""

    left: float = with_default(WeightedAdditive, "left", 0.5)
    right: float = with_default(WeightedAdditive, "right", 0.5)
    product: float = setting(0.5, "The weight of the two words' element-wise product.")

    _kind = "combined"

    def _terms(self, u: Floats, v: Floats) -> tuple[Floats | int, list[Floats]]:
        return 0, [u, v, u * v]


class Dilation(_Weighted):
    """Stretches v in the direction of u: `(u @ u) * v + (stretch - 1) * (u @ v) * u`."""

    stretch: float = setting(2.0, "How far the second word is stretched along the first.")

    _kind = "dilation"

    def _terms(self, u: Floats, v: Floats) -> tuple[Floats | int, list[Floats]]:
        along = (u * v).sum(axis=1, keepdims=True) * u
        return (u * u).sum(axis=1, keepdims=True) * v - along, [along]


class FullAdditive(RidgeSettings, _Mixture):
    """Composes word vectors u and v as `A @ u + B @ v`, with matrices fitted by regression."""

    _kind = "full-additive"

    def _learn(self, space: Space, examples: ObservedPhrases | None) -> _storage.Arrays:
        phrases, targets = observed_targets(examples, space.vectors.dim)
        return {"map": regress(np.hstack(space.columns(phrases)), targets, self)}

    def _pair(self, u: Floats, v: Floats, learned: _storage.Arrays) -> Any:
        return with_one(np.hstack([u, v])) @ learned["map"]

    def _check_learned(self, learned: _storage.Stored, dim: int) -> None:
        learned.array("map", np.float32, 2 * dim + 1, dim)
