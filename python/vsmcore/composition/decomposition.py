"""From a phrase's vector back to two words (Dinu and Baroni 2014)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore.composition.base import (
    FittedPhraseModel,
    Floats,
    PhraseModel,
    PhraseParts,
    Space,
    observed_targets,
)
from vsmcore.composition.ridge import RidgeSettings, regress, with_one
from vsmcore.text.dictionaries import Dictionary, pairs_in
from vsmcore.text.keys import Key
from vsmcore.vectors import Vectors
from vsmcore.vectors.pretrained import as_pretrained


class Decomposition(RidgeSettings, PhraseModel):
    """Recovers the two words of a phrase from its vector, with a learned linear map."""

    _kind = "decomposition"

    def fit(
        self,
        words: Vectors | PathLike,
        phrases: Vectors | PathLike,
        *,
        parts: PhraseParts | None = None,
        into: Vectors | PathLike | None = None,
        dictionary: Dictionary | None = None,
        encoding: str = "utf-8",
    ) -> "Decomposition":
        """Fits the map to the vectors of `words` and of observed `phrases`.

        To get words of another language, pass that language's vectors as `into`, and a `dictionary`
        of word pairs or a file of them.
        """
        if (into is None) != (dictionary is None):
            raise SettingError("another language needs both its vectors, into=, and a dictionary=")
        space = Space(as_pretrained(words, None), self.normalize)
        pairs, targets = observed_targets(self._examples(space, phrases, parts))
        columns = space.columns(pairs)
        if into is not None and dictionary is not None:
            source = space
            space = Space(as_pretrained(into, None), self.normalize)
            translation = self._translation(source, space, pairs_in(dictionary, encoding))
            columns = [with_one(column) @ translation for column in columns]
        learned = {"map": regress(targets, np.hstack(columns), self)}
        self._fitted = FittedPhraseModel(self.get_params(), space, learned)
        return self

    def decompose(self, phrases: ArrayLike, k: int = 10, *, among: int | None = None) -> Any:
        """For a vector, the likeliest first and second words. For a matrix, a list of those."""
        fitted = self._require_fitted()
        space = fitted.space
        learned = fitted.learned
        given = np.asarray(phrases)
        dim = len(learned["map"]) - 1
        if given.dtype.kind not in "fiu" or given.ndim not in (1, 2) or given.shape[-1] != dim:
            raise DataError(f"expected phrases' vectors of {dim} numbers, not shape {given.shape}")
        words = with_one(space.scaled(np.atleast_2d(given).astype(np.float32))) @ learned["map"]
        halves = (space.vectors.nearest(half, k, among=among) for half in np.hsplit(words, 2))
        found = list(zip(*halves, strict=True))
        return found if given.ndim == 2 else found[0]

    def _translation(self, source: Space, target: Space, pairs: list[tuple[Key, Key]]) -> Floats:
        covered = [
            (word, other)
            for word, other in pairs
            if source.key_of(word) is not None and target.key_of(other) is not None
        ]
        if not covered:
            raise DataError("no pair of the dictionary has a vector on both sides")
        words, others = zip(*covered, strict=True)
        return regress(source.rows(words), target.rows(others), self)

    def _check_learned(self, learned: _storage.Stored, dim: int) -> None:
        learned.array("map", np.float32, None, 2 * dim)
