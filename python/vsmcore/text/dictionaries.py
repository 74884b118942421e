"""Pairs of words in two languages."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from vsmcore import _files
from vsmcore._decoding import decode_blocks, table_lines
from vsmcore._errors import DataError, quoted
from vsmcore._files import PathLike
from vsmcore.text import columns
from vsmcore.text.tokenizer import Tokenizer

Dictionary = PathLike | Mapping[Any, Any] | Iterable[tuple[Any, Any]]


def pairs_in(dictionary: Dictionary, encoding: str = "utf-8") -> list[Any]:
    if not isinstance(dictionary, str | os.PathLike):
        return list(dictionary.items() if isinstance(dictionary, Mapping) else dictionary)
    pairs, blocks = [], _files.read_blocks(dictionary)
    text = decode_blocks(blocks, dictionary, encoding, remedy=f"save it as {encoding}")
    for number, line in enumerate(table_lines(text), 1):
        fields = Tokenizer().tokenize(line)
        if "\t" in line or len(fields) == 1 or _files.suffix_of(dictionary) == ".csv":
            fields = columns.fields_of(line, next((mark for mark in "\t;" if mark in line), ","))
        if len(pair := [field.strip() for field in fields if field.strip()]) == 2:
            pairs.append(pair)
        elif pair:
            shown = quoted(line.strip())
            raise DataError(f"{dictionary}, line {number}: expected two words, not {shown}")
    return pairs
