"""The settings that turn text into tokens, and tokens into a vocabulary."""

import os
import warnings
from typing import Any

from vsmcore._errors import SettingError
from vsmcore._settings import Settings, setting
from vsmcore.backend.cores import ThreadSettings
from vsmcore.text.normalization import NormalForm
from vsmcore.text.tokenizer import Tokenizer, named_tokenizer

TokenizerLike = Tokenizer | str | os.PathLike[str]


def _tokenizer_or_name(value: Any) -> Tokenizer | str:
    return value if isinstance(value, Tokenizer) else os.fspath(value)


class TokenizerSettings(Settings):
    """Every model of text has these."""

    tokenizer: TokenizerLike | None = setting(
        None,
        "The tokeniser: whitespace, punctuation, words, or a SentencePiece or tokenizer.json "
        "file. In Python it may also be a Tokenizer, which has its own lowercase setting.",
        reader=(_tokenizer_or_name, "a Tokenizer, the name of a mode, or a file"),
        instance_of=Tokenizer,
    )
    lowercase: bool = setting(False, "Convert training text and queries to lower case.")
    split_punctuation: bool = setting(
        False, "Make each punctuation mark a token, as the punctuation tokeniser does."
    )

    def _make_tokenizer(self, normalize: NormalForm | None = None) -> Tokenizer:
        """The one that these settings describe. It may read a file."""
        if isinstance(self.tokenizer, Tokenizer):
            tokenizer = self.tokenizer
        else:
            short_form = "punctuation" if self.split_punctuation else "whitespace"
            tokenizer = named_tokenizer(
                str(self.tokenizer or short_form), self.lowercase, normalize
            )
        if (
            self.split_punctuation
            and not self._declared["split_punctuation"].default
            and tokenizer.mode != "punctuation"
        ):
            raise SettingError(f"split_punctuation=True contradicts {tokenizer}; give only one")
        if self.lowercase != tokenizer.lowercase:
            message = f"lowercase={self.lowercase} contradicts {tokenizer}"
            if self.lowercase != self._declared["lowercase"].default:
                raise SettingError(f"{message}; give only one")
            # It was given, though it is the default.
            if self.lowercase and "lowercase" in vars(self):
                warnings.warn(
                    f"{message}, which holds; give lowercase to the Tokenizer", stacklevel=3
                )
        return tokenizer


class CountSettings(ThreadSettings):
    """How tokens become a vocabulary."""

    min_count: int = setting(1, "Ignore words that occur fewer times than this.", at_least=1)
    max_vocabulary: int | None = setting(
        None, "Keep only this many of the most frequent words.", at_least=1
    )


class PhraseSettings(Settings):
    """How pairs of words become single tokens."""

    threshold: float = setting(
        0.5, "Join pairs whose normalised PMI is above this.", at_least=-1, at_most=1
    )
    min_count: int = setting(5, "Ignore pairs that occur fewer times than this.", at_least=1)
    passes: int = setting(
        1, "Number of passes. Each can join the phrases of the one before.", at_least=1, at_most=10
    )
