"""Pairs of words in two languages."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from vsmcore._errors import DataError, quoted
from vsmcore._files import PathLike
from vsmcore.text.delimited import read_word_list

Dictionary = PathLike | Mapping[Any, Any] | Iterable[tuple[Any, Any]]

# Two different names from one of these make a header. Codes such as `no` and `so` are left out.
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
    rows = read_word_list(dictionary, encoding, partial(_columns_under, languages or ()))
    for place, fields in rows:
        if len(fields) != 2:
            raise DataError(f"{place}: expected two words, not {quoted(' '.join(fields))}")
    return [row.fields for row in rows]


def _columns_under(languages: Sequence[str], names: list[str]) -> list[int]:
    wanted = [language.lower() for language in languages]
    if len(set(wanted)) == 2 and set(wanted) <= set(names):
        return list(map(names.index, wanted))
    for heading in _HEADINGS:
        found = [name for name in names if heading.fullmatch(name)]
        if len(set(found)) == 2:
            return list(map(names.index, found))
    return []
