"""Splitting text into tokens, for counting, training and queries alike."""

import copy
import functools
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from vsmcore._cpu import Splitter
from vsmcore._settings import checked_as

Mode = Literal["whitespace", "punctuation"]
NormalForm = Literal["nfc", "nfd", "nfkc", "nfkd"]
Pairs = tuple[tuple[str, str], ...]

PHRASE_DELIMITER = "_"
_LAST_SYMBOL_PLANE_END = 0x20000


@dataclass(frozen=True)
class TokenizerRecord:
    """A tokeniser in a .vsm file. Format version 1 has `split_punctuation` in place of `mode`."""

    mode: Mode | None = None
    lowercase: bool = False
    split_punctuation: bool = False
    phrases: tuple[Pairs, ...] = ()
    normalize: NormalForm | None = None


class Tokenizer:
    """Splits text into tokens. A model saves its tokeniser, and applies it to queries."""

    _record_type = TokenizerRecord

    def __init__(
        self,
        mode: Mode = "whitespace",
        *,
        lowercase: bool = False,
        normalize: NormalForm | None = None,
    ) -> None:
        self._mode: Mode = checked_as("mode", mode, Mode)
        self._lowercase: bool = checked_as("lowercase", lowercase, bool)
        self._normalize: NormalForm | None = None
        if normalize is not None:
            self._normalize = checked_as("normalize", normalize, NormalForm)
        self._phrases: tuple[Pairs, ...] = ()  # The pairs that each pass joins.

    @property
    def mode(self) -> Mode:
        return self._mode

    @property
    def lowercase(self) -> bool:
        return self._lowercase

    @property
    def normalize(self) -> NormalForm | None:
        return self._normalize

    def tokenize(self, text: str) -> list[str]:
        """The tokens of `text`."""
        if self._normalize:
            text = unicodedata.normalize(self._normalize.upper(), text)  # type: ignore[arg-type]
        tokens = [self._fold(token) for token in self._splitter.split(text)]
        for followers in self._followers:
            tokens = _with_pairs_joined(tokens, followers)
        return tokens

    def detokenize(self, tokens: Iterable[str]) -> str:
        """The text that `tokens` stand for."""
        return " ".join(tokens)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tokenizer) and self._to_record() == other._to_record()

    def __hash__(self) -> int:
        return hash((self._mode, self._lowercase))

    def __repr__(self) -> str:
        lowercase = ", lowercase=True" if self._lowercase else ""
        return f"Tokenizer(mode={self._mode!r}{lowercase})"

    @property
    def options(self) -> dict[str, bool]:
        return {"lowercase": self._lowercase, "split_punctuation": self._mode == "punctuation"}

    def _fold(self, token: str) -> str:
        """The form that a token which is split already has in a vocabulary."""
        return token.lower() if self._lowercase else token

    def _with_phrases(self, phrases: tuple[Pairs, ...]) -> "Tokenizer":
        changed = copy.copy(self)
        changed._phrases = phrases
        vars(changed).pop("_followers", None)
        return changed

    @property
    def _is_subword(self) -> bool:
        """Whether a word's tokens depend on the text around it."""
        return False

    @functools.cached_property
    def _followers(self) -> list[dict[str, set[str]]]:
        """For each pass, the words that each word is joined to."""
        passes: list[dict[str, set[str]]] = [{} for _ in self._phrases]
        for followers, pairs in zip(passes, self._phrases, strict=True):
            for first, second in pairs:
                followers.setdefault(first, set()).add(second)
        return passes

    @property
    def _splitter(self) -> Splitter:
        return _splitter_for(self._mode)

    def _to_record(self) -> TokenizerRecord:
        return TokenizerRecord(self._mode, self._lowercase, False, self._phrases, self._normalize)

    @classmethod
    def _from_record(cls, record: TokenizerRecord) -> "Tokenizer":
        mode = record.mode or ("punctuation" if record.split_punctuation else "whitespace")
        tokenizer = cls(mode, lowercase=record.lowercase, normalize=record.normalize)
        return tokenizer._with_phrases(record.phrases)


def named_tokenizer(name: str, lowercase: bool, normalize: NormalForm | None = None) -> Tokenizer:
    """From the name of a mode, as a setting gives it."""
    return Tokenizer(checked_as("tokenizer", name, Mode), lowercase=lowercase, normalize=normalize)


def _with_pairs_joined(tokens: list[str], followers: dict[str, set[str]]) -> list[str]:
    unread = tokens[::-1]
    joined: list[str] = []
    while unread:
        joined.append(unread.pop())
        if unread and unread[-1] in followers.get(joined[-1], ()):
            joined[-1] += PHRASE_DELIMITER + unread.pop()
    return joined


@functools.cache
def _splitter_for(mode: Mode) -> Splitter:
    codes = range(_LAST_SYMBOL_PLANE_END if mode == "punctuation" else 0)
    return Splitter([code for code in codes if _is_mark(unicodedata.category(chr(code)))])


def _is_mark(category: str) -> bool:
    """Punctuation and symbols, less connectors: `new_york` stays whole."""
    return category[0] in "PS" and category != "Pc"
