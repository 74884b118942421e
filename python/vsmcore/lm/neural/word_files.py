"""What a user knows about each word: its class, its tag or its morphemes."""

import csv
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._decoding import decode_blocks, table_lines
from vsmcore._errors import DataError, SettingError, quoted
from vsmcore._files import PathLike
from vsmcore.lm.lexicon import END, UNKNOWN, Lexicon
from vsmcore.text.columns import fields_of
from vsmcore.text.tokenizer import Tokenizer

Labels = PathLike | Mapping[Any, Any]
Segmentation = dict[str, list[str]]

_HEADER_STARTS = {"word", "words", "token", "form", "item"}
_HEADER_ENDS = re.compile(r"class|cluster|tag|pos|label|categ|morph|segment", re.IGNORECASE)
_MORFESSOR_COMMENT = "# Output from Morfessor"


def _read_labels(source: Labels, what: str) -> dict[Any, str]:
    """From a mapping, or rows of `word label`, or the `bits word count` of Brown clustering."""
    if isinstance(source, Mapping):
        return {word: str(label) for word, label in source.items()}
    rows = list(_rows(source, what))
    is_brown = all(len(row) == 3 and row[2].isdigit() and not row[0].strip("01") for _, row in rows)
    labels: dict[Any, str] = {}
    for place, row in rows:
        if len(row) != 2 and not is_brown:
            raise DataError(f"{place}: expected a word and its label, not {len(row)} fields")
        word, label = (row[1], row[0]) if is_brown else row
        if labels.setdefault(word, label) != label:
            raise DataError(f"{place}: {quoted(word)} has another label already; keep only one")
    return labels


def label_ids(source: Labels, lexicon: Lexicon, what: str) -> NDArray[np.int32]:
    """A number for each id. Unlisted words share one, and the end and `<unk>` have their own."""
    found: dict[int, Any] = {lexicon.end: (END,), lexicon.unknown: (UNKNOWN,)}
    for key, label in _read_labels(source, what).items():
        word = lexicon.id_of(key)
        if word not in found or (word < lexicon.end and key == lexicon.key_of(word)):
            found[word] = label
    if len(found) == 2:
        raise DataError(f"the {what} name no word of the vocabulary; each row starts with its word")
    numbers: dict[Any, int] = {}
    ids = [numbers.setdefault(found.get(word), len(numbers)) for word in range(len(lexicon))]
    return np.array(ids, np.int32)


def read_segmentation(source: Labels) -> Segmentation:
    """From a mapping, rows of a word and its morphemes, or what Morfessor writes.

    A word's first row counts.
    """
    if isinstance(source, Mapping):
        return {str(word): _morphemes(parts) for word, parts in source.items()}
    segmentation: Segmentation = {}
    is_morfessor = False
    for place, row in _rows(source, "morphemes", most_fields=2):
        if " ".join(row).startswith(_MORFESSOR_COMMENT):
            is_morfessor = True
        elif len(row) < 2:
            raise DataError(f"{place}: expected a word and then its morphemes")
        elif is_morfessor:
            parts = row[1].split(" + ")
            segmentation.setdefault("".join(parts), parts)
        else:
            parts = [field for field in row[2:] if not field.isdigit()]  # Not a count or a code.
            segmentation.setdefault(row[0], _morphemes(" ".join([row[1], *parts])))
    return segmentation


def _morphemes(parts: Any) -> list[str]:
    parts = Tokenizer().tokenize(parts) if isinstance(parts, str) else parts
    if not (isinstance(parts, Sequence) and all(isinstance(part, str) for part in parts)):
        raise SettingError(f"a word's morphemes must be a list of strings, not {parts!r:.60}")
    bare = (part.removeprefix("@@").removesuffix("@@") for part in parts if part != "+")
    return [part for part in bare if part]


def _rows(path: Any, what: str, most_fields: int | None = None) -> Iterator[tuple[str, list[str]]]:
    """Each row that is neither blank nor a header, after its place for messages."""
    if not isinstance(path, str | os.PathLike):
        raise SettingError(f"{what} must be a path or a mapping, not {type(path).__name__}")
    blocks = decode_blocks(_files.read_blocks(path), path, "utf-8", remedy="save it as UTF-8")
    lines = [line.strip(" \t\r\n") for line in table_lines(blocks)]
    mark = None
    if _files.suffix_of(path) == ".csv":
        mark = max(",;\t", key=lambda mark: sum(mark in line for line in lines))
    is_first = True
    for number, line in enumerate(lines, 1):
        row = _fields(line, mark, most_fields)
        is_header = len(row) > 1 and row[0].lower() in _HEADER_STARTS and _HEADER_ENDS.match(row[1])
        if row and not (is_first and is_header):
            yield f"{_files.display_name(path)}, line {number}", row
        is_first &= not row


def _fields(line: str, csv_mark: str | None, most_fields: int | None) -> list[str]:
    if csv_mark:
        fields = next(csv.reader([line], delimiter=csv_mark), [])
    elif "\t" in line:
        fields = fields_of(line, "\t") if line[0] == line[-1] == '"' else line.split("\t")
    else:
        fields = re.split(" +", line, maxsplit=most_fields - 1 if most_fields else 0)
    return [field.strip(" ") for field in fields if field.strip(" ")]
