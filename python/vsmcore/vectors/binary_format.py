"""word2vec's binary format: a header line, then each key, a space and little-endian floats."""

from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, quoted
from vsmcore.vectors.keyed_matrix import (
    KeyedMatrix,
    RowCountError,
    check_row_count,
    first_row_not_finite,
    from_rows,
    parse_header,
)


def read(blocks: Iterator[bytes], name: str, limit: int, encoding: str, errors: str) -> KeyedMatrix:
    first_line, _, rest = next(blocks, b"").partition(b"\n")
    header = parse_header(first_line.decode("latin-1"))
    if not header:
        raise DataError(f"{name} is not a supported format: it lacks word2vec's header line")
    promised, dim = header
    keys: list[str] = []
    values = bytearray()
    for key, numbers in _rows(bytearray(rest), blocks, 4 * dim):
        if len(numbers) < 4 * dim:
            raise RowCountError(
                f"{name} is cut short in row {len(keys) + 1:,}: the header promises "
                f"{promised:,} rows of {dim:,} numbers, but there are {len(keys):,}"
            )
        try:
            keys.append(key.decode(encoding, errors))
        except UnicodeError:
            raise DataError(
                f"{name}, row {len(keys) + 1:,}: the key is not {encoding}; "
                "--errors replace or errors='replace' loads it anyway"
            ) from None
        values += numbers
        if len(keys) == limit:
            break
    check_row_count(name, promised, len(keys), limit)
    row = first_row_not_finite(np.frombuffer(values, np.float32).reshape(-1, dim))
    if row is not None:
        raise DataError(f"{name}, row {row + 1:,}: {quoted(keys[row])} has NaN or infinity")
    return from_rows(name, keys, values, dim)


def _rows(
    data: bytearray, blocks: Iterator[bytes], row_bytes: int
) -> Iterator[tuple[bytearray, bytearray]]:
    """Each key and its numbers, which are too few if the file stops early."""
    while True:
        start = 0
        while (space := data.find(b" ", start)) >= 0 and space + row_bytes < len(data):
            # The word2vec tool ends each row with a newline, and gensim does not.
            yield data[start:space].lstrip(b"\r\n"), data[space + 1 : space + 1 + row_bytes]
            start = space + 1 + row_bytes
        del data[:start]
        if not (block := next(blocks, b"")):
            break
        data += block
    if data.strip():
        yield data, bytearray()


def write(stream: IO[bytes], keys: list[str], matrix: NDArray[np.float32]) -> None:
    stream.write(b"%d %d\n" % matrix.shape)
    for key, vector in zip(keys, matrix, strict=True):
        stream.write(b"%b %b\n" % (key.encode(), vector.astype(np.float32, copy=False).tobytes()))
