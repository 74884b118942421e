"""Unicode's normal forms, with the same result under every version of Python."""

import itertools
import unicodedata
from typing import Literal

from vsmcore._cpu import find_unassigned

NormalForm = Literal["nfc", "nfd", "nfkc", "nfkd"]

_NAMES: dict[NormalForm, Literal["NFC", "NFD", "NFKC", "NFKD"]] = {
    "nfc": "NFC",
    "nfd": "NFD",
    "nfkc": "NFKC",
    "nfkd": "NFKD",
}


def normalized(form: NormalForm, text: str) -> str:
    """`text` in a normal form of Unicode 13.

    Unicode never changes the normal form of a character that it has assigned. Characters that came
    after version 13 are left alone, since only some versions of Python know them.
    """
    if text.isascii():
        return text
    # Python is quick with a string that is normal already, as most lines are.
    return "\n".join([_normalized_line(form, line) for line in text.split("\n")])


def _normalized_line(form: NormalForm, line: str) -> str:
    name = _NAMES[form]
    normal = unicodedata.normalize(name, line)
    if normal == line or not (unassigned := find_unassigned(line)):
        return normal
    parts = [
        unicodedata.normalize(name, line[before + 1 : after]) + line[after : after + 1]
        for before, after in itertools.pairwise([-1, *unassigned, len(line)])
    ]
    return "".join(parts)
