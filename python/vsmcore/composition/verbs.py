"""Verbs that weigh the outer product of their arguments (Grefenstette and Sadrzadeh 2011)."""

import abc
import functools
from typing import Any

import numpy as np

from vsmcore import _storage
from vsmcore._errors import SettingError
from vsmcore.backend.memory import require_memory
from vsmcore.composition.base import Floats, ObservedPhrases, Phrase, Space, indices_by
from vsmcore.composition.functions import FunctionModel, arity_of, names_in, number_of
from vsmcore.text.keys import Key, Keys
from vsmcore.text.tokenizer import Tokenizer


class _OuterProducts(FunctionModel):
    @abc.abstractmethod
    def _weights(self, space: Space, learned: _storage.Arrays, verbs: Phrase) -> Any: ...

    def _size(self, space: Space, learned: _storage.Arrays) -> int:
        return int(space.vectors.dim ** int(learned["arity"][0]))

    def _compose(self, space: Space, learned: _storage.Arrays, phrases: list[Phrase]) -> Any:
        verbs, arguments = zip(*map(self._split, phrases), strict=True)
        arity_of(list(arguments), int(learned["arity"][0]))
        return self._weights(space, learned, verbs) * _outer(space.columns(arguments))

    def _check_learned(self, learned: _storage.Stored, dim: int) -> None:
        if not 0 < learned.array("arity", np.int64, 1)[0] < 64:
            raise learned.damaged("its verbs have no arguments")


class Relational(_OuterProducts):
    """Represents a verb as the sum of the outer products of its subjects and objects.

    It learns from a list of phrases, and does not need their vectors.
    """

    _kind = "relational"

    def _learn(self, space: Space, examples: ObservedPhrases | None) -> _storage.Arrays:
        if examples is None:
            raise SettingError("a relational verb is learned from phrases, such as 'dog chase cat'")
        verbs, arguments = zip(*map(self._split, examples.phrases), strict=True)
        arity = arity_of(list(arguments))
        groups = indices_by(verbs, lambda verb: verb)
        size = space.vectors.dim**arity
        require_memory(4 * size * len(groups), f"{len(groups):,} verbs of {size:,}", "lower dim")
        sums = np.empty((len(groups), size), np.float32)
        for number, rows in enumerate(groups.values()):
            *first, last = space.columns([arguments[row] for row in rows])
            sums[number] = (_outer([np.ones((len(rows), 1), np.float32), *first]).T @ last).ravel()
        names = Keys.of(groups, Tokenizer())
        return {"arity": np.array([arity], np.int64), "verbs": sums, **names.arrays}

    def _weights(self, space: Space, learned: _storage.Arrays, verbs: Phrase) -> Any:
        names = names_in(learned)
        return learned["verbs"][[number_of(verb, names) for verb in verbs]]

    def _check_learned(self, learned: _storage.Stored, dim: int) -> None:
        super()._check_learned(learned, dim)
        size = dim ** int(learned.arrays["arity"][0])
        learned.array("verbs", np.float32, len(Keys.from_stored(learned)), size)


class Kronecker(_OuterProducts):
    """A transitive verb is the outer product of its own vector with itself."""

    _kind = "kronecker"

    @property
    def functions(self) -> list[Key]:
        return list(self.vectors.keys)

    def _learn(self, space: Space, examples: ObservedPhrases | None) -> _storage.Arrays:
        return {"arity": np.array([2], np.int64)}

    def _weights(self, space: Space, learned: _storage.Arrays, verbs: Phrase) -> Any:
        return _outer([space.rows(verbs)] * 2)


def _outer(columns: list[Floats]) -> Floats:
    """For each row, the outer product of its vectors, flattened."""
    return functools.reduce(lambda a, b: (a[:, :, None] * b[:, None]).reshape(len(a), -1), columns)
