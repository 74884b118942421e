"""Vectors as text: word2vec and fastText with a header line, GloVe without."""

import collections
import itertools
import re
import warnings
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import format_vector_rows, parse_vector_rows
from vsmcore._decoding import whole_lines
from vsmcore._errors import DataError, quoted
from vsmcore.vectors.keyed_matrix import (
    KeyedMatrix,
    check_row_count,
    dense_blocks,
    from_rows,
    parse_header,
)

CR_ALONE = "lines end in CR alone; save the file with LF or CRLF"

_FIELD = re.compile(r"\S+", re.ASCII)
_BLANK_KEY = re.compile(r"([ \t]?)[ \t]\S")
_UNINDENTED_LINE = re.compile(r"^\S", re.ASCII | re.MULTILINE)
_LINES_SAMPLED = 50
_GLOVE_REMEDY = "; if the first line is a vector, use --format glove or format='glove'"


def trailing_numbers(line: str) -> int:
    """How many fields at the end of `line` are numbers, leaving one for the key."""
    return sum(1 for _ in itertools.takewhile(_is_number, reversed(_FIELD.findall(line)[1:])))


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return field.isascii() and "_" not in field  # Python takes more than the native parser.


def read(blocks: Iterator[str], name: str, limit: int, has_header: bool | None) -> KeyedMatrix:
    """`has_header=None` takes a first line of two integers for a header."""
    blocks = whole_lines(blocks)
    text = next(blocks, "")
    first_start = text.rfind("\n", 0, len(text) - len(text.lstrip(" \t\r\n"))) + 1
    line = 1 + text.count("\n", 0, first_start)
    body = text[first_start:]
    first_line, _, rest = body.partition("\n")
    header = None if has_header is False else parse_header(first_line)
    if header:
        body = rest
        line += 1
        dim = header[1]
    elif has_header:
        raise DataError(f"{name}, line {line}: expected the header: rows, then dimension")
    else:
        dim = _commonest_width(body, name)
    # Only in a file of one column can a row pass for a header.
    remedy = _GLOVE_REMEDY if header and len(_FIELD.findall(body.partition("\n")[0])) == 2 else ""
    # Where every row is indented, a row that lacks its key or a number would pass for a blank key.
    allows_blank_keys = _UNINDENTED_LINE.search(body) is not None

    keys: list[str] = []
    values = bytearray()
    blank_key_lines: list[int] = []
    for block in itertools.chain([body], blocks):
        while block and len(keys) < limit:
            new_keys, numbers, n_lines, malformed = parse_vector_rows(block, dim, limit - len(keys))
            keys += new_keys
            values += numbers.data
            line += n_lines
            if not malformed:
                break
            odd_line, _, block = block.split("\n", n_lines)[-1].partition("\n")
            row = _row_with_blank_key(odd_line, dim) if allows_blank_keys else None
            if row is None:
                fault = _fault_in(odd_line, dim)
                raise DataError(f"{name}, line {line} (row {len(keys) + 1}): {fault}{remedy}")
            keys.append(row[0])
            values += row[1].data
            blank_key_lines.append(line)
            line += 1
        if len(keys) == limit:
            break
    if header:
        check_row_count(name, header[0], len(keys), limit, remedy)
    if len(keys) > 1 and all(map(trailing_numbers, keys)):
        raise DataError(f"{name}: every row has more numbers than the header's {dim}")
    if has_header is None and not header and all("." in key and _is_number(key) for key in keys):
        raise DataError(f"{name} has no keys; if its first column holds them, use --format glove")
    if blank_key_lines:
        key = next(key for key in keys if not key.strip(" \t"))
        message = f"{name}, line {blank_key_lines[0]}: a row's key is blank, and is kept as {key!r}"
        warnings.warn(message, stacklevel=4)
    return from_rows(name, keys, values, dim)


def _row_with_blank_key(line: str, dim: int) -> tuple[str, NDArray[np.float32]] | None:
    """The key and the numbers, if the key is empty or is one space or tab."""
    start = _BLANK_KEY.match(line)
    if start is None:
        return None
    keys, numbers, _, _ = parse_vector_rows("key" + line, dim, 1)
    return (start[1], numbers) if keys == ["key"] else None


def _commonest_width(text: str, name: str) -> int:
    """One row is not enough to go by: its key may end in a number."""
    widths = [trailing_numbers(line) for line in text.split("\n", _LINES_SAMPLED)[:_LINES_SAMPLED]]
    if not any(widths):
        raise DataError(f"{name} is not a supported format: no line is a key and numbers")
    return collections.Counter(filter(None, widths)).most_common(1)[0][0]


def _fault_in(line: str, dim: int) -> str:
    key, *fields = _FIELD.findall(line)
    if "\r" in line.strip():
        return CR_ALONE
    for field in fields[-dim:]:
        if not (_is_number(field) and abs(float(field)) <= float(np.finfo(np.float32).max)):
            return f"{quoted(key)} has {quoted(field)} where a finite number should be"
    return f"{quoted(key)} has {len(fields)} numbers, not {dim}"


def write(stream: IO[bytes], keys: list[str], matrix: NDArray[np.float32], header: bool) -> None:
    if header:
        stream.write(b"%d %d\n" % matrix.shape)
    elif keys and keys[0].startswith("\ufeff"):
        stream.write("\ufeff".encode())  # Readers drop one byte-order mark.
    for block in dense_blocks(keys, matrix):
        stream.write(format_vector_rows(*block))
