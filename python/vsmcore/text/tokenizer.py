"""The one tokeniser, for counting, training and queries."""

import functools
import unicodedata
from dataclasses import dataclass

from vsmcore._cpu import Splitter

_LAST_SYMBOL_PLANE_END = 0x20000


@dataclass(frozen=True)
class Tokenizer:
    """Splits at ASCII white space. It is saved with whatever was made from its tokens."""

    lowercase: bool = False
    split_punctuation: bool = False

    @property
    def splitter(self) -> Splitter:
        return _splitter(self.split_punctuation)

    def split(self, text: str) -> list[str]:
        return [self.normalize(token) for token in self.splitter.split(text)]

    def normalize(self, token: str) -> str:
        return token.lower() if self.lowercase else token


@functools.cache
def _splitter(split_punctuation: bool) -> Splitter:
    codes = range(_LAST_SYMBOL_PLANE_END if split_punctuation else 0)
    return Splitter([code for code in codes if _is_mark(unicodedata.category(chr(code)))])


def _is_mark(category: str) -> bool:
    """Punctuation and symbols, less connectors: `new_york` stays whole."""
    return category[0] in "PS" and category != "Pc"
