"""Delimited text: which delimiter a file has, and the fields of its rows."""

import collections
import contextlib
import csv
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore.text.file_options import format_by_suffix
from vsmcore.text.lines import Lines

if TYPE_CHECKING:
    import _csv

DELIMITERS = "\t,;|"  # The earlier wins a tie.
ASCII_SPACE = " \t\r\n\v\f"

_SAMPLE_LINES = 1000
_MOST_LINES_IN_QUOTES = 10_000
_DECIMAL_COMMA = re.compile(r"([;|\t]-?\d+),(?=\d+([;|\t]|\s*$))")
_WORD = re.compile(r"\S+", re.ASCII)
_EXCEL_HINT = re.compile(r"sep=.\s*")


class Fields(NamedTuple):
    place: str  # The file and the line, for messages.
    fields: list[str]


def delimiters_for(format: str | None) -> str:
    """Those that a file may have, given the format that the user named."""
    return {"csv": ",;|", "tsv": "\t"}.get(format or "", DELIMITERS)


def delimiter_of(lines: Iterable[str], candidates: str = DELIMITERS) -> str | None:
    """The one that gives the most rows the same width, if any splits half of them or more."""
    sample = list(itertools.islice(filter(str.strip, lines), _SAMPLE_LINES))
    if "\t" in candidates and sample and all("\t" in line.strip() for line in sample):
        return "\t"
    sample = [_DECIMAL_COMMA.sub(r"\1.", line) for line in sample]
    merits = {}
    for delimiter in candidates:
        with _unlimited_fields():
            rows = list(csv.reader(sample, delimiter=delimiter, skipinitialspace=True))
        widths = collections.Counter(len(row) for row in rows if len(row) > 1)
        if widths and 2 * widths.total() >= len(rows):
            merits[delimiter] = max((count / len(rows), width) for width, count in widths.items())
    return max(merits, key=merits.__getitem__, default=None)


def fields_of(line: str, delimiter: str | None) -> list[str]:
    """Trimmed, and without the empty ones that spreadsheets leave at the end.

    With no delimiter, white space separates them. Quotes that are not as a spreadsheet would write
    them are ordinary characters.
    """
    if delimiter is None:
        return _WORD.findall(line)
    try:
        fields = next(_strict_reader([line.rstrip(" \r\n")], delimiter))
    except csv.Error:
        fields = line.split(delimiter)
    return trimmed(fields)


def trimmed(fields: list[str]) -> list[str]:
    fields = [field.strip(ASCII_SPACE) for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def first_row(lines: list[str], delimiter: str) -> list[str]:
    """Its fields, empty ones included."""
    if delimiter == "\t" and all("\t" in line for line in lines):  # Whatever its quotes say.
        return lines[0].split("\t")
    with _unlimited_fields():
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        return next((row for row in rows if "".join(row).strip()), [""])


def numbered_lines(path: PathLike, encoding: str) -> list[tuple[str, str]]:
    """Each line that is neither blank nor Excel's `sep=;`, after its place for messages."""
    lines = Lines(path, encoding)
    return [
        (f"{lines.name}, line {number}", line.rstrip("\r\n"))
        for number, line in enumerate(lines, 1)
        if line.strip(ASCII_SPACE) and not _EXCEL_HINT.fullmatch(line)
    ]


def read_word_list(
    path: PathLike, encoding: str, columns_under: Callable[[list[str]], list[int]]
) -> list[Fields]:
    """Rows of a few words, as in a dictionary, without their empty fields.

    White space or a delimiter separates the words. If the first row under any titles is a header,
    `columns_under` gives the columns to keep, from its names in lower case. If not, it gives none.
    """
    numbered = numbered_lines(path, encoding)
    lines = [line for _, line in numbered]
    delimiter = delimiter_of(lines)
    if delimiter and format_by_suffix(path) != "csv" and is_inside_words(delimiter, lines):
        delimiter = None
    rows = [Fields(place, _words_in(line, delimiter)) for place, line in numbered]
    widths = (sum(map(bool, fields_of(line, delimiter))) for line in lines)
    n_titles = next((number for number, width in enumerate(widths) if width > 1), 0)
    names = [name.lower() for name in rows[n_titles].fields] if rows else []
    if columns := columns_under(names):
        rows = [
            Fields(place, [fields[at] for at in columns if at < len(fields)] + fields[len(names) :])
            for place, fields in rows[n_titles + 1 :]
        ]
    return [Fields(place, list(filter(None, fields))) for place, fields in rows if any(fields)]


def _words_in(line: str, delimiter: str | None) -> list[str]:
    if delimiter and delimiter in line:
        return fields_of(line, delimiter)
    if "\t" in line or " " not in line.strip():  # A row from another list, pasted in.
        return fields_of(line, delimiter_of([line]))
    return fields_of(line, None)


def is_inside_words(delimiter: str, lines: list[str]) -> bool:
    """As the bar is in `cats|NNS noun`, where the space separates the fields."""
    if delimiter == "\t" or all(delimiter + " " in line for line in lines):
        return False
    return all(" " in line.strip() for line in lines)


def read_rows(
    lines: Lines, delimiter: str, width: int, number: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the number of the line on which it starts. A quoted field may span lines."""
    rows = _tsv_rows(lines, width) if delimiter == "\t" else _csv_rows(lines, delimiter)
    with _unlimited_fields():
        try:
            for fields, n_lines in rows:
                yield number, fields
                number += n_lines
        except csv.Error as error:
            place = f"{lines.name}, line {number}"
            raise DataError(f"{place}: {error}; check the row's quotes") from None


def has_width(fields: list[str], width: int) -> bool:
    return len(fields) == width or (len(fields) > width and not "".join(fields[width:]).strip())


def _csv_rows(lines: Lines, delimiter: str) -> Iterator[tuple[list[str], int]]:
    """Each row, and how many lines it took."""
    reader = _strict_reader(lines, delimiter)
    n_before = 0
    for fields in reader:
        yield fields, reader.line_num - n_before
        n_before = reader.line_num


def _tsv_rows(lines: Lines, width: int) -> Iterator[tuple[list[str], int]]:
    """Spreadsheets quote TSV fields. For other programs, a quote is an ordinary character."""
    for line in lines:
        if '"' in line and (unquoted := _quoted_tsv_row(line, lines, width)):
            yield unquoted
        else:
            yield line.rstrip("\r\n").split("\t"), 1


def _quoted_tsv_row(first: str, lines: Lines, width: int) -> tuple[list[str], int] | None:
    """None, with the later lines unread, if the quotes are not a spreadsheet's."""
    taken = []

    def lines_of_row() -> Iterator[str]:
        yield first
        for line in itertools.islice(lines, _MOST_LINES_IN_QUOTES):
            taken.append(line)
            if "\t" in line.partition('"')[0]:  # The open quote would swallow another row.
                return
            yield line

    with contextlib.suppress(csv.Error):
        fields = next(_strict_reader(lines_of_row(), "\t"))
        if has_width(fields, width) and not (taken and any("\t" in field for field in fields)):
            return fields, 1 + len(taken)
    lines.put_back(taken)
    return None


def _strict_reader(lines: Iterable[str], delimiter: str) -> "_csv.Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


@contextlib.contextmanager
def _unlimited_fields() -> Iterator[None]:
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)
