"""The form that CCNet gives a document before SentencePiece, and that its models were made for."""

# ruff: noqa: RUF001

import functools
import itertools
import unicodedata

from vsmcore._cpu import CharacterMap

# CCNet takes the full-width 1 for a quotation mark too, but only after it has made all digits 0.
_PUNCTUATION_OF_ASCII = {
    '"': "„“”«»「」《》",
    "'": "´’",
    ",": "，、",
    ".": "。",
    ". ": "．",
    "...": "…",
    ":": "∶：",
    ";": "；",
    "?": "？",
    "!": "！",
    "-": "–━►",
    " - ": "—",
    "~": "～",
    "%": "％",
    "(": "（",
    ")": "）",
    "[": "【",
    "]": "】",
    "<": "\u3008",
    ">": "\u3009",
}
_ASCII_OF_PUNCTUATION = {
    mark: plain for plain, marks in _PUNCTUATION_OF_ASCII.items() for mark in marks
}
# No other code point has a case, a decomposition, a digit's value or the category Mn.
_CODES_THAT_MAY_CHANGE = (range(0x20000), range(0x2F800, 0x2FA20), range(0xE0100, 0xE01F0))
_SIGMA = "\N{GREEK CAPITAL LETTER SIGMA}"  # Its lower case depends on where its word ends.


def normalized(texts: list[str]) -> list[str]:
    """In lower case, with 0 for each digit, and without accents or control characters.

    Line breaks and tabs are control characters, so each text becomes one line.
    """
    stripped = (text.strip() for text in texts)
    return _character_map().translate(
        tuple(text.lower() if _SIGMA in text else text for text in stripped)
    )


@functools.cache
def _character_map() -> CharacterMap:
    replacements = {}
    for character in map(chr, itertools.chain(*_CODES_THAT_MAY_CHANGE)):
        letters = unicodedata.normalize("NFD", character.lower())
        if (replacement := "".join(map(_replacement_of, letters))) != character:
            replacements[ord(character)] = replacement
    return CharacterMap(replacements)


def _replacement_of(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("Mn", "Cc"):
        return ""
    return "0" if category == "Nd" else _ASCII_OF_PUNCTUATION.get(character, character)
