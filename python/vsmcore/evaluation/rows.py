"""A test set's file as rows of fields, however it was saved."""

import collections
import math
import re
from typing import NamedTuple

from vsmcore import _files
from vsmcore._decoding import decode_blocks, table_lines
from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore.text.columns import fields_of

_DELIMITERS = "\t;,|"
_ASCII_SPACE = " \t\r\n\v\f"
_BLANK = _ASCII_SPACE + _DELIMITERS + '"'
_FIELD = re.compile(r"\S+", re.ASCII)
_SECTION = re.compile(r'"?:(?:[\s;,]+([^\t;,|"]+?)|(\w[\w-]*))[\s;,|"]*')


class Row(NamedTuple):
    place: str  # The file and the line, for messages.
    fields: list[str]
    section: str  # From the last line like ": capitals".


def read_rows(path: PathLike, encoding: str) -> list[Row]:
    """Blank lines and lines that start with "# " are left out."""
    name = _files.display_name(path)
    lines = table_lines(decode_blocks(_files.read_blocks(path), path, encoding))
    content: list[tuple[str, str, str]] = []
    section = ""
    for number, line in enumerate(lines, 1):
        if heading := _SECTION.fullmatch(line.strip()):
            section = heading[1] or heading[2]
        elif line.strip(_BLANK) and not re.match(r"#+(\s|$)|sep=.\s*$", line):
            content.append((f"{name}, line {number}", line.rstrip("\r\n"), section))
    if not content:
        raise DataError(f"{name} is empty")
    delimiter = _delimiter_of([line for _, line, _ in content])
    return [Row(place, _fields(line, delimiter), section) for place, line, section in content]


def _delimiter_of(lines: list[str]) -> str | None:
    """What parts most lines into three fields, or else all into two. None is white space."""
    for delimiter in _DELIMITERS:
        if 2 * sum(line.count(delimiter) >= 2 for line in lines) >= len(lines):
            return delimiter
    for delimiter in _DELIMITERS:
        if all(delimiter in line and not re.search(r"\d\s*$", line) for line in lines[-20:]):
            return delimiter
    return None


def _fields(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None or delimiter not in line:
        return _FIELD.findall(line)
    fields = [field.strip(_ASCII_SPACE) for field in fields_of(line, delimiter)]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def usual_width(rows: list[Row]) -> int:
    """The commonest number of fields, and the larger of two that tie."""
    widths = collections.Counter(len(row.fields) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def headings_of(row: Row) -> list[str]:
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


def is_numeric_column(rows: list[Row], column: int) -> bool:
    cells = [row.fields[column] for row in rows if column < len(row.fields)]
    return 2 * sum(as_number(cell) is not None for cell in cells) >= len(cells) > 0


def as_number(field: str) -> float | None:
    """A decimal comma is read as a point."""
    try:
        number = float(field.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
