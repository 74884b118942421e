"""The interface of KenLM's Python module, over `NgramLM`. Scores are in log10."""

import enum
import os
from dataclasses import dataclass

from vsmcore._cpu import Decoder, FullScoreReturn
from vsmcore._cpu import DecoderState as State
from vsmcore._errors import DataError, FileError
from vsmcore._files import PathLike
from vsmcore.lm.ngram.token_scoring import load_as_kenlm

__all__ = [
    "ARPALoadComplain",
    "Config",
    "FullScoreReturn",
    "LanguageModel",
    "LoadMethod",
    "Model",
    "State",
]


class LoadMethod(enum.IntEnum):
    """KenLM's ways to load a binary file."""

    LAZY = 0
    POPULATE_OR_LAZY = 1
    POPULATE_OR_READ = 2
    READ = 3
    PARALLEL_READ = 4


class ARPALoadComplain(enum.IntEnum):
    """When KenLM says that a binary file would load faster."""

    ALL = 0
    EXPENSIVE = 1
    NONE = 2


@dataclass(slots=True)
class Config:
    """KenLM's options. None changes a score. Here a binary is always mapped, and loads quietly."""

    load_method: int = LoadMethod.POPULATE_OR_READ
    show_progress: bool = True
    arpa_complain: int = ARPALoadComplain.ALL


class Model(Decoder):
    """A model from a KenLM binary, an ARPA or a .vsm file. Words are taken as they are given."""

    def __init__(self, path: PathLike | bytes, config: Config | None = None) -> None:
        if not isinstance(config, Config | None):
            raise TypeError(f"config must be a Config, not {type(config).__name__}")
        try:
            model, _ = load_as_kenlm(os.fsdecode(path))
            fitted = model._require_fitted()
            words = fitted.lexicon.ids_with_markers()
        except DataError as error:  # KenLM's callers catch OSError.
            raise FileError(str(error)) from error
        self._attach(fitted.store.queries.model, words)
        self.path = os.fsencode(os.path.abspath(path))
        self.order = fitted.store.order

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes]]:
        return type(self), (self.path,)

    def __repr__(self) -> str:
        return f"<Model from {os.path.basename(self.path)!r}>"


LanguageModel = Model
