"""The one tokeniser, for counting, training and queries."""

import functools
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from vsmcore._cpu import Splitter

_LAST_SYMBOL_PLANE_END = 0x20000

JOINT = "_"
Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Tokenizer:
    """Splits at ASCII white space. It is saved with whatever was made from its tokens."""

    lowercase: bool = False
    split_punctuation: bool = False
    phrases: tuple[Pairs, ...] = field(default=(), repr=False)  # What each pass joins.

    @functools.cached_property
    def followers(self) -> list[dict[str, Iterable[str]]]:
        """For each pass, the words that each word is joined to."""
        passes: list[dict[str, set[str]]] = [{} for _ in self.phrases]
        for followers, pairs in zip(passes, self.phrases, strict=True):
            for first, second in pairs:
                followers.setdefault(first, set()).add(second)
        return passes  # type: ignore[return-value]

    @property
    def options(self) -> dict[str, bool]:
        """Those that settings can state."""
        return {"lowercase": self.lowercase, "split_punctuation": self.split_punctuation}

    @property
    def splitter(self) -> Splitter:
        return _splitter(self.split_punctuation)

    def split(self, text: str) -> list[str]:
        tokens = [self.normalize(token) for token in self.splitter.split(text)]
        for followers in self.followers:
            unread, tokens = tokens[::-1], []
            while unread:
                tokens.append(unread.pop())
                if unread and unread[-1] in followers.get(tokens[-1], ()):
                    tokens[-1] += JOINT + unread.pop()
        return tokens

    def normalize(self, token: str) -> str:
        return token.lower() if self.lowercase else token


@functools.cache
def _splitter(split_punctuation: bool) -> Splitter:
    codes = range(_LAST_SYMBOL_PLANE_END if split_punctuation else 0)
    return Splitter([code for code in codes if _is_mark(unicodedata.category(chr(code)))])


def _is_mark(category: str) -> bool:
    """Punctuation and symbols, less connectors: `new_york` stays whole."""
    return category[0] in "PS" and category != "Pc"
