"""Writing a fastText file, a block at a time."""

import itertools
import struct
from collections.abc import Iterator
from dataclasses import asdict
from typing import IO

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._errors import DataError, quoted
from vsmcore._files import PathLike
from vsmcore.vectors.fasttext import layout
from vsmcore.vectors.fasttext.layout import Arguments, Dictionary, FastTextFile
from vsmcore.vectors.fasttext.matrices import (
    AnyMatrix,
    QuantizedMatrix,
    ScatteredRows,
    blocks_of,
    count_parts,
)

_AFTER_ENTRY = struct.Struct("<xq?")


def write(path: PathLike, file: FastTextFile) -> None:
    with _files.write_whole(path) as stream:
        write_to(stream, file)


def write_to(stream: IO[bytes], file: FastTextFile) -> None:
    if fault := file.fault():
        raise DataError(f"fastText could not open this model: {fault}")
    try:
        stream.write(_start_of(file))
        for piece in itertools.chain(_pieces_of(file.input), _pieces_of(file.output)):
            stream.write(piece)
        stream.write(file.trailer)
    except struct.error:
        raise DataError("a size or a setting is too large for fastText's format") from None


def size_of(file: FastTextFile) -> int:
    """The bytes that `write` would write, uncompressed."""
    size = len(_start_of(file)) + len(file.trailer)
    for matrix in (file.input, file.output):
        if isinstance(matrix, QuantizedMatrix):
            size += sum(map(len, _pieces_of(matrix)))
        else:
            size += layout.FLAG.size + layout.SHAPE.size + 4 * matrix.shape[0] * matrix.shape[1]
    return size


def _start_of(file: FastTextFile) -> bytes:
    return _header_for(file.arguments) + b"".join(_dictionary_pieces(file.dictionary))


def _header_for(arguments: Arguments) -> bytes:
    values = asdict(arguments)
    values["loss"] = layout.LOSSES.index(arguments.loss) + 1
    values["model"] = layout.ARCHITECTURES.index(arguments.model) + 1
    return layout.HEADER.pack(layout.MAGIC, layout.VERSION, *values.values())


def _dictionary_pieces(dictionary: Dictionary) -> Iterator[bytes]:
    n_words = len(dictionary.words)
    n_labels = len(dictionary.labels)
    kept = dictionary.kept_buckets
    n_kept = -1 if kept is None else len(kept)
    yield layout.DICTIONARY_SIZES.pack(
        n_words + n_labels, n_words, n_labels, dictionary.n_tokens, n_kept
    )
    for word, count in zip(dictionary.words, dictionary.word_counts.tolist(), strict=True):
        yield _spelling_of(word) + _AFTER_ENTRY.pack(count, False)
    for label, count in zip(dictionary.labels, dictionary.label_counts.tolist(), strict=True):
        yield _spelling_of(label) + _AFTER_ENTRY.pack(count, True)
    if kept is not None:
        yield kept.astype(np.int32).tobytes()


def _spelling_of(entry: str) -> bytes:
    try:
        if "\0" not in entry:
            return entry.encode("utf-8", "surrogateescape")
    except UnicodeError:
        pass
    raise DataError(
        f"fastText's format cannot hold {quoted(entry)}, which has a NUL or a broken character; "
        "a .vsm file can"
    )


def _pieces_of(matrix: AnyMatrix) -> Iterator[bytes]:
    """With the flag before it that says whether it is quantised."""
    yield layout.FLAG.pack(isinstance(matrix, QuantizedMatrix))
    if isinstance(matrix, QuantizedMatrix):
        yield from _quantized_pieces(matrix)
        return
    yield layout.SHAPE.pack(*matrix.shape)
    if isinstance(matrix, ScatteredRows):
        yield from _scattered_pieces(matrix)
        return
    for block in blocks_of(matrix):
        yield matrix[block].astype(np.float32, copy=False).tobytes()


def _scattered_pieces(matrix: ScatteredRows) -> Iterator[bytes]:
    order = np.argsort(matrix.positions, kind="stable")
    positions = matrix.positions[order].astype(np.int64)
    for block in blocks_of(matrix):
        inside = slice(*np.searchsorted(positions, [block.start, block.stop]))
        rows = np.zeros((block.stop - block.start, matrix.shape[1]), np.float32)
        rows[positions[inside] - block.start] = matrix.rows[order[inside]]
        yield rows.tobytes()


def _quantized_pieces(matrix: QuantizedMatrix) -> Iterator[bytes]:
    has_norms = matrix.norm_codes is not None
    yield layout.QUANTIZED_SIZES.pack(has_norms, *matrix.shape, matrix.codes.size)
    for block in blocks_of(matrix):
        yield matrix.codes[block].tobytes()
    yield _quantizer_bytes(matrix.shape[1], matrix.part_size, matrix.centroids)
    if matrix.norm_codes is not None and matrix.norm_centroids is not None:
        yield matrix.norm_codes.tobytes()
        yield _quantizer_bytes(1, 1, matrix.norm_centroids)


def _quantizer_bytes(dim: int, part_size: int, centroids: NDArray[np.float32]) -> bytes:
    n_parts = count_parts(dim, part_size)
    last_size = dim - (n_parts - 1) * part_size
    return layout.QUANTIZER_SIZES.pack(dim, n_parts, part_size, last_size) + centroids.tobytes()
