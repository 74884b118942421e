"""word2vec's files of vectors and of counts, with gensim's options and types of error."""

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._decoding import check_encoding, decode_blocks
from vsmcore._errors import DataError, quoted
from vsmcore.compat.gensim.embeddings import streams
from vsmcore.compat.gensim.embeddings.errors import (
    CutShortError,
    UndecodableError,
    UnsupportedError,
)
from vsmcore.compat.gensim.embeddings.streams import PathOrFile
from vsmcore.text.keys import Keys
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors import Vectors, binary_format, formats, text_format
from vsmcore.vectors.keyed_matrix import KeyedMatrix, RowCountError, dense_blocks, writable_keys

_COUNT_LINE = re.compile(r"\s*(\S.*?)[ \t]+(\d{1,18})\s*", re.ASCII)


def read_vectors(
    file: PathOrFile,
    is_binary: bool,
    has_header: bool,
    encoding: str,
    errors: formats.DecodingErrors,
    limit: int | None,
) -> KeyedMatrix:
    if is_binary and not has_header:
        raise UnsupportedError("a binary file needs its header; no_header is only for text")
    limit = limit or None
    with _as_gensim_errors():
        if isinstance(file, str | os.PathLike):
            layout = _format_of(is_binary, has_header)
            read = Vectors.load(file, limit=limit, format=layout, encoding=encoding, errors=errors)
            return read._keyed_matrix()
        check_encoding(encoding)
        name = streams.name_of(file)
        blocks = streams.read_blocks(file)
        if is_binary:
            return binary_format.read(blocks, name, limit or sys.maxsize, encoding, errors)
        text = decode_blocks(blocks, name, encoding, errors)
        return text_format.read(text, name, limit or sys.maxsize, has_header)


def read_counts(file: PathOrFile, encoding: str, errors: str) -> dict[str, int]:
    """From lines of a word and its count."""
    name = streams.name_of(file)
    with _as_gensim_errors():
        text = "".join(decode_blocks(streams.read_blocks(file), name, encoding, errors))
    counts = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if found := _COUNT_LINE.fullmatch(line):
            counts[found[1]] = int(found[2])
        elif line.strip():
            raise DataError(f"{name}, line {number}: {quoted(line)} is not a word and its count")
    if not counts:
        raise DataError(f"{name} is empty: it has no counts")
    return counts


def as_written(keys: Iterable[object], prefix: str) -> list[str]:
    return writable_keys(Keys.of([f"{prefix}{key}" for key in keys], Tokenizer()))


def write_vectors(
    file: PathOrFile,
    words: list[str],
    matrix: NDArray[Any],
    is_binary: bool,
    n_promised: int | None,
    append: bool,
) -> None:
    """There is a header if `n_promised` is a number."""
    with _writing(file, append) as stream:
        if n_promised is not None:
            stream.write(b"%d %d\n" % (n_promised, matrix.shape[1]))
        if not is_binary:
            text_format.write(stream, words, matrix, header=False)
            return
        for keys, block in dense_blocks(words, matrix):
            rows = zip(map(str.encode, keys), map(np.ndarray.tobytes, block), strict=True)
            stream.write(b"".join(b"%b %b\n" % row for row in rows))


def write_counts(
    file: PathOrFile, words: list[str], counts: Sequence[object], append: bool
) -> None:
    with _writing(file, append) as stream:
        for word, count in zip(words, counts, strict=True):
            stream.write(f"{word} {count}\n".encode())


@contextlib.contextmanager
def _writing(file: PathOrFile, append: bool) -> Iterator[IO[bytes]]:
    """To append, the file is copied, so that a failure leaves it as it was."""
    has_start = append and isinstance(file, str | os.PathLike) and _files.exists(file)
    with streams.writing(file) as stream:
        if has_start:
            for block in streams.read_blocks(file):
                stream.write(block)
        yield stream


def _format_of(is_binary: bool, has_header: bool) -> formats.Format:
    if is_binary:
        return "binary"
    return "text" if has_header else "glove"


@contextlib.contextmanager
def _as_gensim_errors() -> Iterator[None]:
    try:
        yield
    except RowCountError as error:
        raise CutShortError(*error.args) from None
    except DataError as error:
        if isinstance(error.__context__, UnicodeDecodeError):
            message = f"{str(error).partition('; ')[0]}; give its encoding, or unicode_errors"
            raise UndecodableError(message, error.__context__) from None
        raise
