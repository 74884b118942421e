"""The interface of KenLM's Python module, over `NgramLM`. Scores are in log10."""

import os

from vsmcore._cpu import Decoder, FullScoreReturn
from vsmcore._cpu import DecoderState as State
from vsmcore._errors import DataError, FileError, SettingError
from vsmcore._files import PathLike
from vsmcore.lm import NgramLM

__all__ = ["FullScoreReturn", "LanguageModel", "Model", "State"]


class Model(Decoder):
    """An n-gram model from an ARPA or a .vsm file. Words are taken exactly as they are given."""

    def __init__(self, path: PathLike | bytes, config: None = None) -> None:
        if config is not None:
            raise SettingError(
                "there is no Config: a .vsm file is always mapped, and loads quietly"
            )
        try:
            fitted = NgramLM.load(os.fsdecode(path))._require_fitted()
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
