"""Pairs of words in two languages."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vsmcore._errors import DataError, quoted
from vsmcore._files import PathLike
from vsmcore.text.delimited import read_word_list

Dictionary = PathLike | Mapping[Any, Any] | Iterable[tuple[Any, Any]]

# Two different names from one of these make a header. Codes that are common words are left out.
_HEADINGS = [
    re.compile(r"(source|target|src|tgt|trg|word|translation)([ _]?word| ?\d)?"),
    re.compile(r"ar|bg|cs|de|el|en|es|fi|fr|hi|hu|it|ja|ko|nl|pl|pt|ro|ru|sv|tr|uk|vi|zh"),
    re.compile(
        "arabic|chinese|czech|dutch|english|french|german|hindi|italian|japanese|korean|polish|"
        "portuguese|russian|spanish|swedish|turkish"
    ),
]


def pairs_in(
    dictionary: Dictionary, encoding: str = "utf-8", languages: Sequence[str] | None = None
) -> list[Any]:
    """A file may have a header. If that names `languages`, the pairs come in their order."""
    if not isinstance(dictionary, str | os.PathLike):
        return list(dictionary.items() if isinstance(dictionary, Mapping) else dictionary)
    pairs = []
    for place, fields in read_word_list(dictionary, encoding):
        pair = [field for field in fields if field]
        if len(pair) != 2:
            raise DataError(f"{place}: expected two words, not {quoted(' '.join(fields))}")
        pairs.append(pair)
    first = [word.lower() for word in pairs[0]] if pairs else []
    wanted = [language.lower() for language in languages or ()]
    if len(set(first)) < 2:
        return pairs
    if first == wanted[::-1]:
        return [pair[::-1] for pair in pairs[1:]]
    if first == wanted or any(all(map(heading.fullmatch, first)) for heading in _HEADINGS):
        return pairs[1:]
    return pairs
