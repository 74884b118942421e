"""Vectors as text: word2vec and fastText with a header line, GloVe without."""

import collections
import itertools
import re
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
    finish_table,
    parse_header,
)

_FIELD = re.compile(r"\S+", re.ASCII)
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
    body = text.lstrip(" \t\r\n")
    line = 1 + text.count("\n", 0, len(text) - len(body))
    first_line, _, rest = body.partition("\n")
    header = None if has_header is False else parse_header(first_line)
    if header:
        body, line, dim = rest, line + 1, header[1]
    elif has_header:
        raise DataError(f"{name}, line {line}: expected the header: rows, then dimension")
    else:
        dim = _commonest_width(body, name)
    # Only in a file of one column can a row pass for a header.
    remedy = _GLOVE_REMEDY if header and len(_FIELD.findall(body.partition("\n")[0])) == 2 else ""

    keys: list[str] = []
    values = bytearray()
    for block in itertools.chain([body], blocks):
        new_keys, numbers, n_lines, malformed = parse_vector_rows(block, dim, limit - len(keys))
        keys += new_keys
        values += numbers.data
        line += n_lines
        if malformed:
            fault = _fault_in(block.split("\n")[n_lines], dim)
            raise DataError(f"{name}, line {line} (row {len(keys) + 1}): {fault}{remedy}")
        if len(keys) == limit:
            break
    if header:
        check_row_count(name, header[0], len(keys), limit, remedy)
    if len(keys) > 1 and all(map(trailing_numbers, keys)):
        raise DataError(f"{name}: every row has more numbers than the header's {dim}")
    if has_header is None and not header and all("." in key and _is_number(key) for key in keys):
        raise DataError(f"{name} has no keys; if its first column holds them, use --format glove")
    return finish_table(name, keys, values, dim)


def _commonest_width(text: str, name: str) -> int:
    """One row is not enough to go by: its key may end in a number."""
    widths = [trailing_numbers(line) for line in text.split("\n", _LINES_SAMPLED)[:_LINES_SAMPLED]]
    if not any(widths):
        raise DataError(f"{name} is not a supported format: no line is a key and numbers")
    return collections.Counter(filter(None, widths)).most_common(1)[0][0]


def _fault_in(line: str, dim: int) -> str:
    key, *fields = _FIELD.findall(line)
    if "\r" in line.strip():
        return "lines end in CR alone; save the file with LF or CRLF"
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
