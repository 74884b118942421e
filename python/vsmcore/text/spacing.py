"""Joining the tokens of mode="words" into text, with spaces where a writer would put them."""

# ruff: noqa: RUF001

import unicodedata
from collections.abc import Callable, Iterable

from vsmcore._cpu import is_unspaced

_NO_SPACE_BEFORE = frozenset(".,;:!?%‰°…”’»›،؛؟।॥")
_NO_SPACE_AFTER = frozenset("¿¡“‘«‹#@")
_NO_SPACE_AROUND = frozenset("-‐‑–—/\\")
# Opening quotation marks whose closing marks could also open a quotation.
_CLOSING_QUOTES = {'"': '"', "'": "'", "„": "“”", "‚": "‘’"}
_LOOK_BEHIND = 4  # Tokens that are split again, to see whether the next would merge with them.


def joined_words(tokens: Iterable[str], split: Callable[[str], list[str]]) -> str:
    """A space is kept wherever `split` would otherwise take two tokens for one."""
    chunks: list[list[str]] = []  # Each is written without spaces.
    closing_quotes: list[str] = []  # For each open quotation, the marks that may close it.
    follows_opening_quote = False
    for token in filter(None, tokens):
        recent = chunks[-1][-_LOOK_BEHIND:] if chunks else []
        if closing_quotes and len(token) == 1 and token in closing_quotes[-1]:
            closing_quotes.pop()
            is_attached = True
            follows_opening_quote = False
        else:
            is_attached = follows_opening_quote or _is_attached(recent, token)
            follows_opening_quote = token in _CLOSING_QUOTES
            if follows_opening_quote:
                closing_quotes.append(_CLOSING_QUOTES[token])
        if recent and is_attached and split("".join(recent) + token) == [*recent, token]:
            chunks[-1].append(token)
        else:
            chunks.append([token])
    return " ".join(map("".join, chunks))


def _is_attached(recent: list[str], token: str) -> bool:
    if not recent:
        return False
    previous = recent[-1]
    if _is_full_width_punctuation(previous) or _is_full_width_punctuation(token):
        return True
    if is_unspaced(ord(previous[0])) and is_unspaced(ord(token[0])):
        return True
    if token in _NO_SPACE_BEFORE or _category_of(token) == "Pe":
        return True
    if previous in _NO_SPACE_AROUND or token in _NO_SPACE_AROUND:
        return True
    if previous in _NO_SPACE_AFTER or _category_of(previous) == "Ps":
        return True
    is_time = previous == ":" and len(recent) > 1 and recent[-2].isdecimal()
    is_price = _category_of(previous) == "Sc"
    return (is_time or is_price) and token[0].isdecimal()


def _category_of(token: str) -> str:
    return unicodedata.category(token) if len(token) == 1 else ""


def _is_full_width_punctuation(token: str) -> bool:
    return _category_of(token).startswith("P") and unicodedata.east_asian_width(token) in ("F", "W")
