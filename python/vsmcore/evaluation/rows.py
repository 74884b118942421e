"""A test set's file as rows of fields, however it was saved."""

import collections
import math
import re
from typing import NamedTuple

from vsmcore import _files
from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore.text.delimited import ASCII_SPACE, DELIMITERS, delimiter_of, fields_of, numbered_lines

_BLANK = ASCII_SPACE + DELIMITERS + '"'
_COMMENT = re.compile(r"#+(\s|$)")
_LAST_NUMBER = re.compile(r"\s[-\d.,]+\s*$")
_SECTION = re.compile(r'"?:(?:[\s;,]+([^\t;,|"]+?)|(\w[\w-]*))[\s;,|"]*')


class ItemRow(NamedTuple):
    place: str  # The file and the line, for messages.
    fields: list[str]
    section: str  # From the last line like ": capitals".


def read_rows(path: PathLike, encoding: str) -> list[ItemRow]:
    """Blank lines and lines that start with "# " are left out."""
    content: list[tuple[str, str, str]] = []
    section = ""
    for place, line in numbered_lines(path, encoding):
        if heading := _SECTION.fullmatch(line.strip()):
            section = heading[1] or heading[2]
        elif line.strip(_BLANK) and not _COMMENT.match(line):
            content.append((place, line, section))
    if not content:
        raise DataError(f"{_files.display_name(path)} is empty")
    # In "cat tiger 9,5", neither the comma nor a tab before the rating is the file's delimiter.
    delimiter = delimiter_of(_LAST_NUMBER.sub("", line) for _, line, _ in content)
    return [
        ItemRow(
            place, fields_of(line, delimiter if delimiter and delimiter in line else None), section
        )
        for place, line, section in content
    ]


def usual_width(rows: list[ItemRow]) -> int:
    """The commonest number of fields, and the larger of two that tie."""
    widths = collections.Counter(len(row.fields) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def headings_of(row: ItemRow) -> list[str]:
    """The fields as names of columns: `word1` for "Word 1", `human` for "Human (mean)"."""
    return [re.sub(r"\(.*\)|[\W_]", "", field.lower()) for field in row.fields]


def word_columns(headings: list[str], count: int) -> list[int] | None:
    """The columns headed word1, word2 and so on, in that order, if all `count` are there."""
    names = [f"word{n}|w{n}|word{letter}" for n, letter in enumerate("abcd", 1)]
    names[3] += "|target|answer|expected"
    columns = [
        next((at for at, heading in enumerate(headings) if re.fullmatch(name, heading)), -1)
        for name in names[:count]
    ]
    return None if -1 in columns else columns


def is_numeric_column(rows: list[ItemRow], column: int) -> bool:
    cells = [row.fields[column] for row in rows if column < len(row.fields)]
    return 2 * sum(as_number(cell) is not None for cell in cells) >= len(cells) > 0


def as_number(field: str) -> float | None:
    """A decimal comma is read as a point."""
    try:
        number = float(field.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
