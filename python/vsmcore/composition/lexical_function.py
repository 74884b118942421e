"""A matrix or a tensor for each function word (Baroni and Zamparelli 2010; Grefenstette 2013)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._settings import setting
from vsmcore.backend.memory import require_memory
from vsmcore.composition.base import (
    Floats,
    ObservedPhrases,
    Phrase,
    Space,
    indices_by,
    observed_targets,
)
from vsmcore.composition.functions import FunctionModel, arity_of, names_in, number_of
from vsmcore.composition.ridge import RidgeSettings, regress, with_one
from vsmcore.text.keys import Keys
from vsmcore.text.tokenizer import Tokenizer


class LexicalFunction(RidgeSettings, FunctionModel):
    """An adjective or an affix is a matrix, a transitive verb a tensor of order 3, and so on.

    A tensor has an axis for each argument, last first, and then one for the result.
    """

    rank: int | None = setting(
        None, "Store each matrix or tensor as an approximation of this rank.", at_least=1
    )

    _kind = "lexical-function"

    def _learn(self, space: Space, examples: ObservedPhrases | None) -> _storage.Arrays:
        phrases, targets = observed_targets(examples)
        functions, arguments = zip(*map(self._split, phrases), strict=True)
        shape = [space.vectors.dim + 1] * arity_of(list(arguments)) + [targets.shape[1]]
        groups = indices_by(functions, lambda function: function)
        n_tensors = 6 + (0 if self.rank else len(groups))  # Fitting one takes several copies.
        size = f"{len(groups):,} tensors of {' by '.join(map(str, shape))}"
        require_memory(
            4 * n_tensors * int(np.prod(shape, dtype=object)), size, "set rank, or lower dim"
        )
        learned: _storage.Arrays = {}
        for number, rows in enumerate(groups.values()):
            tensor = self._stepwise(space, [arguments[row] for row in rows], targets[rows])
            for name, part in _factored(tensor.reshape(shape), self.rank).items():
                if number == 0:
                    learned[name] = np.empty((len(groups), *part.shape), np.float32)
                learned[name][number] = part
        return learned | Keys.of(groups, Tokenizer()).arrays

    def _stepwise(self, space: Space, arguments: list[Phrase], targets: Floats) -> NDArray[Any]:
        """Learns the function with each last argument filled in, and then regresses on those."""
        if len(arguments[0]) == 1:
            return regress(space.columns(arguments)[0], targets, self)
        groups = indices_by(arguments, lambda words: words[-1])
        inner = [
            self._stepwise(space, [arguments[row][:-1] for row in rows], targets[rows]).ravel()
            for rows in groups.values()
        ]
        return regress(space.rows(groups), np.array(inner), self)

    def _size(self, space: Space, learned: _storage.Arrays) -> int:
        last = learned.get(f"axis{learned['cores'].ndim - 2}")
        return int(learned["cores"].shape[-1] if last is None else last.shape[1])

    def _compose(self, space: Space, learned: _storage.Arrays, phrases: list[Phrase]) -> Floats:
        functions, arguments = zip(*map(self._split, phrases), strict=True)
        arity = arity_of(list(arguments), learned["cores"].ndim - 2)
        names = names_in(learned)
        columns = [with_one(column) for column in space.columns(arguments)[::-1]]
        is_factored = "axis0" in learned
        results = np.empty((len(phrases), self._size(space, learned)), np.float32)
        for number, rows in indices_by(functions, lambda word: number_of(word, names)).items():
            core = learned["cores"][number]
            inputs = [column[rows] for column in columns]
            if is_factored:
                inputs = [x @ learned[f"axis{axis}"][number] for axis, x in enumerate(inputs)]
            values = inputs[0] @ core.reshape(len(core), -1)
            for x in inputs[1:]:
                values = (x[:, None] @ values.reshape(len(rows), x.shape[1], -1))[:, 0]
            results[rows] = values @ learned[f"axis{arity}"][number].T if is_factored else values
        return results

    def _check_learned(self, learned: _storage.Stored, dim: int) -> None:
        n_functions = len(Keys.from_stored(learned))
        order = np.ndim(learned.arrays.get("cores", 0)) - 1
        sizes = [dim + 1] * max(order - 1, 1) + [None]
        if not self.rank:
            learned.array("cores", np.float32, n_functions, *sizes)
            return
        cores = learned.array("cores", np.float32, n_functions, *[None] * len(sizes))
        for axis, size in enumerate(sizes):
            learned.array(f"axis{axis}", np.float32, n_functions, size, cores.shape[1 + axis])


def _factored(tensor: NDArray[Any], rank: int | None) -> _storage.Arrays:
    """A Tucker decomposition by the higher-order SVD, which for a matrix is the truncated SVD."""
    if not rank:
        return {"cores": tensor}
    parts = {}
    for axis in range(tensor.ndim):
        flat = tensor.reshape(len(tensor), -1).astype(np.float64)
        parts[f"axis{axis}"] = np.linalg.eigh(flat @ flat.T)[1][:, ::-1][:, :rank]
        tensor = np.tensordot(tensor, parts[f"axis{axis}"], (0, 0))  # The axis goes to the end.
    return parts | {"cores": tensor}
