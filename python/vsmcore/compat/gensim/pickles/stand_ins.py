"""What a pickle's classes and objects become. Nothing that they name is imported or called."""

from dataclasses import dataclass
from typing import Any


class MalformedError(ValueError):
    """The pickle is not as Python, NumPy or gensim would have written it."""


@dataclass(frozen=True, slots=True)
class Name:
    """A class or a function."""

    module: str
    name: str

    def __str__(self) -> str:
        return f"{self.module}.{self.name}"


@dataclass(eq=False, repr=False, slots=True)
class Instance:
    """What would have come of calling `maker` with `arguments`, and then setting its state."""

    maker: Name
    arguments: tuple[Any, ...]
    state: Any = None
