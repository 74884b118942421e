"""Models in which one word of a phrase is a function, and the others are its arguments."""

from typing import Any

from vsmcore import _storage
from vsmcore._errors import DataError, UnknownKeyError
from vsmcore._settings import setting
from vsmcore.composition.base import Composition, Phrase, Space
from vsmcore.text.keys import Key, Keys
from vsmcore.text.tokenizer import Tokenizer


class FunctionModel(Composition):
    position: int | None = setting(
        None,
        "Which word of a phrase is the function, counting from 0. Default: 0 in a phrase of "
        "two words, and 1 in a longer one.",
        at_least=0,
    )

    @property
    def functions(self) -> list[Key]:
        """The words that it has learned a function for."""
        return list(names_in(self._require_fitted().learned).in_order)

    def _split(self, phrase: Phrase) -> tuple[Key, Phrase]:
        """The function, and its arguments."""
        position = (self._fitted.settings if self._fitted else self.get_params())["position"]
        if position is None:
            position = 1 if len(phrase) > 2 else 0
        if len(phrase) < max(2, position + 1):
            raise DataError(f"{phrase!r} is too short to hold a function and an argument")
        return phrase[position], phrase[:position] + phrase[position + 1 :]

    def _knows(self, space: Space, phrase: Phrase) -> bool:
        is_long_enough = len(phrase) > max(1, self.position or 0)
        return is_long_enough and None not in map(space.key_of, self._split(phrase)[1])

    def _covers(self, text: Any) -> bool:
        try:
            self.encode([text])
        except (DataError, UnknownKeyError):
            return False
        return True


def names_in(learned: _storage.Arrays) -> Keys:
    arrays = {name: array for name, array in learned.items() if name.startswith("keys.")}
    return Keys(arrays, Tokenizer(lowercase=True))


def number_of(function: Key, names: Keys) -> int:
    if (number := names.find(function)) is None:
        raise UnknownKeyError(f"no function was learned for {function!r}")
    return number


def arity_of(arguments: list[Phrase], wanted: int | None = None) -> int:
    arities = sorted({len(words) for words in arguments} | {wanted or len(arguments[0])})
    if len(arities) > 1:
        raise DataError(
            f"one model cannot take phrases of {arities[0] + 1} and {arities[1] + 1} words"
        )
    return arities[0]
