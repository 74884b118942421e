"""Reading a fastText file. No size that it claims is believed before the bytes are there."""

import contextlib
import mmap
import struct
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vsmcore import _files
from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore.vectors.fasttext import layout
from vsmcore.vectors.fasttext.layout import Arguments, Dictionary, FastTextFile
from vsmcore.vectors.fasttext.matrices import (
    N_CENTROIDS,
    AnyMatrix,
    QuantizedMatrix,
    ScatteredRows,
    count_parts,
)
from vsmcore.vectors.keyed_matrix import first_row_not_finite

_OLDEST_VERSION = 11
# Before version 11 a model began with its settings: dim, the loss and the kind among them, and
# then its dictionary's numbers of entries, words and labels.
_UNVERSIONED_START = struct.Struct("<i20x2i24x3i")
_ARCHITECTURE = slice(36, 40)  # Its bytes in the header.


def is_unversioned(head: bytes) -> bool:
    """Whether `head` starts a model of 2016 or early 2017, which has no magic number."""
    if len(head) < _UNVERSIONED_START.size:
        return False
    dim, loss, kind, n_entries, n_words, n_labels = _UNVERSIONED_START.unpack_from(head)
    has_settings = 0 < dim < 2**16 and loss in (1, 2, 3) and kind in (1, 2, 3)
    return bool(has_settings and 0 < n_entries == n_words + n_labels)


def is_supervised(source: PathLike | bytes) -> bool:
    """Whether a file, or its first bytes, is a fastText classifier. A pipe is not looked at."""
    head = source if isinstance(source, bytes) else _files.head_of(source)
    number = int.from_bytes(head[_ARCHITECTURE], "little")
    return head.startswith(layout.MAGIC) and number == layout.ARCHITECTURES.index("supervised") + 1


def read(
    path: PathLike, blocks: Iterator[bytes] | None = None, *, with_output: bool = True
) -> FastTextFile:
    """Maps a plain local file. Any other is read, from `blocks` if those are given.

    A mapped matrix is read-only and may be unaligned. All numbers are known to be finite, except
    those of dense input and of an unsupervised model's output, which are not touched.
    Without `with_output`, a dense output matrix is passed over and stands as zeros.
    """
    name = _files.display_name(path)
    if _files.can_be_mapped(path):
        with _files.file_errors("read", path), _files.open_stored(path) as file:
            contents = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return _model_in(_Source(name, contents, iter(())), with_output)
    with contextlib.closing(_files.read_blocks(path)) as own_blocks:
        return _model_in(_Source(name, bytearray(), blocks or own_blocks), with_output)


class _Source:
    """A mapped file, or the part of a stream that has arrived and has not been handed out."""

    def __init__(self, name: str, held: mmap.mmap | bytearray, blocks: Iterator[bytes]) -> None:
        self.name = name
        self._held = held
        self._blocks = blocks
        self._at = 0

    def head(self) -> bytes:
        with contextlib.suppress(_CutShortError):
            self._fill(_UNVERSIONED_START.size)
        return bytes(self._held[: _UNVERSIONED_START.size])

    def record(self, record: struct.Struct) -> tuple[Any, ...]:
        self._fill(self._at + record.size)
        self._at += record.size
        return record.unpack_from(self._held, self._at - record.size)

    def flag(self) -> bool:
        (value,) = self.record(layout.FLAG)
        if value > 1:
            raise self.damaged("its sizes do not agree")
        return bool(value)

    def array(self, dtype: DTypeLike, count: int) -> NDArray[Any]:
        size = count * np.dtype(dtype).itemsize
        if isinstance(self._held, mmap.mmap):
            self.skip(size)
            return np.frombuffer(self._held, dtype, count, self._at - size)
        self._held = self._held[self._at :]  # A fresh buffer is aligned.
        self._at = 0
        self._fill(size)
        taken = self._held
        self._held = taken[size:]
        return np.frombuffer(taken, dtype, count)

    def skip(self, size: int) -> None:
        self._at += size
        while isinstance(self._held, bytearray) and self._at > len(self._held):
            self._at -= len(self._held)
            self._held.clear()
            self._fill(1)
        self._fill(self._at)

    def entries(self, count: int) -> tuple[list[str], NDArray[Any]]:
        """The spellings of a dictionary's entries, and what follows each."""
        held = self._held
        step = layout.AFTER_ENTRY.itemsize
        ends = []
        at = self._at
        for _ in range(count):
            while (end := held.find(b"\0", at)) < 0:
                at = max(at, len(held))
                self._fill(at + 1)
            ends.append(end)
            at = end + step
        places = np.array(ends, np.int64)[:, None] - self._at + np.arange(step)
        contents = self.array(np.uint8, at - self._at)
        spellings = np.delete(contents, places[:, 1:]).tobytes().decode("utf-8", "surrogateescape")
        return spellings.split("\0")[:-1], contents[places].reshape(-1).view(layout.AFTER_ENTRY)

    def rest(self) -> bytes:
        return b"".join([self._held[self._at :], *self._blocks])

    def damaged(self, reason: str) -> DataError:
        return DataError(f"{self.name} is a damaged fastText model: {reason}")

    def _fill(self, size: int) -> None:
        while len(self._held) < size:
            if isinstance(self._held, mmap.mmap) or not (block := next(self._blocks, b"")):
                raise _CutShortError(f"{self.name} is a fastText model that is cut short")
            self._held += block


class _CutShortError(DataError):
    pass


def _model_in(source: _Source, with_output: bool) -> FastTextFile:
    arguments = _arguments_in(source)
    dictionary = _dictionary_in(source)
    is_quantized = source.flag()
    inputs = _quantized_in(source) if is_quantized else _dense_in(source)
    # The flag is the -qout option, which alone does nothing.
    is_output_quantized = source.flag() and is_quantized
    outputs = _quantized_in(source) if is_output_quantized else _dense_in(source, with_output)
    file = FastTextFile(arguments, dictionary, inputs, outputs, source.rest())
    if fault := file.fault():
        raise source.damaged(fault)
    is_classifier = arguments.model == "supervised"
    if (
        is_classifier
        and isinstance(outputs, np.ndarray)
        and first_row_not_finite(outputs) is not None
    ):
        raise source.damaged("it holds NaN or infinity")
    return file


def _arguments_in(source: _Source) -> Arguments:
    head = source.head()
    if is_unversioned(head):
        raise DataError(f"{source.name} is an early fastText model, from before the magic number")
    if not head.startswith(layout.MAGIC):
        raise DataError(f"{source.name} has the wrong file format: it is not a fastText model")
    _, version, *numbers = source.record(layout.HEADER)
    if not _OLDEST_VERSION <= version <= layout.VERSION:
        raise DataError(
            f"{source.name} is a fastText model of version {version}; load its .vec file"
        )
    values = dict(zip((field.name for field in fields(Arguments)), numbers, strict=True))
    for name, choices in [("loss", layout.LOSSES), ("model", layout.ARCHITECTURES)]:
        if not 1 <= values[name] <= len(choices):
            raise source.damaged("its settings are out of range")
        values[name] = choices[values[name] - 1]
    arguments = Arguments(**values)
    if version == _OLDEST_VERSION and arguments.model == "supervised":
        return replace(arguments, longest=0)  # Classifiers ignored that setting then.
    return arguments


def _dictionary_in(source: _Source) -> Dictionary:
    n_entries, n_words, n_labels, n_tokens, n_kept = source.record(layout.DICTIONARY_SIZES)
    if min(n_words, n_labels) < 0 or n_entries != n_words + n_labels:
        raise source.damaged("its sizes do not agree")
    spellings, facts = source.entries(n_entries)
    if np.any(facts["is_label"] != (np.arange(n_entries) >= n_words)):
        raise source.damaged("its dictionary does not list words and then labels")
    counts = facts["count"].copy()
    kept = None if n_kept < 0 else source.array(np.int32, 2 * n_kept).reshape(-1, 2).copy()
    return Dictionary(
        words=spellings[:n_words],
        word_counts=counts[:n_words],
        labels=spellings[n_words:],
        label_counts=counts[n_words:],
        n_tokens=n_tokens,
        kept_buckets=kept,
    )


def _dense_in(source: _Source, is_wanted: bool = True) -> AnyMatrix:
    n_rows, dim = source.record(layout.SHAPE)
    if n_rows < 0 or not 0 < dim < 2**31:
        raise source.damaged("its sizes do not agree")
    if is_wanted:
        return source.array(np.float32, n_rows * dim).reshape(n_rows, dim)
    source.skip(4 * n_rows * dim)
    return ScatteredRows(n_rows, np.zeros(0, np.int64), np.zeros((0, dim), np.float32))


def _quantized_in(source: _Source) -> QuantizedMatrix:
    has_norms, n_rows, dim, n_codes = source.record(layout.QUANTIZED_SIZES)
    if has_norms > 1 or min(n_rows, n_codes) < 0 or dim < 1:
        raise source.damaged("its sizes do not agree")
    codes = source.array(np.uint8, n_codes)
    part_size, centroids = _quantizer_in(source, dim)
    n_parts = count_parts(dim, part_size)
    if n_codes != n_rows * n_parts:
        raise source.damaged("its sizes do not agree")
    matrix = QuantizedMatrix((n_rows, dim), codes.reshape(n_rows, n_parts), part_size, centroids)
    if has_norms:
        norm_codes = source.array(np.uint8, n_rows)
        matrix = replace(matrix, norm_codes=norm_codes, norm_centroids=_quantizer_in(source, 1)[1])
    if not matrix.is_finite():
        raise source.damaged("it holds NaN or infinity")
    return matrix


def _quantizer_in(source: _Source, dim: int) -> tuple[int, NDArray[np.float32]]:
    """The size of its parts, which is at most `dim`, and its centroids."""
    own_dim, n_parts, part_size, last_size = source.record(layout.QUANTIZER_SIZES)
    if not (0 < last_size <= part_size and own_dim == dim == (n_parts - 1) * part_size + last_size):
        raise source.damaged("its quantiser's parts do not fit its rows")
    return min(part_size, dim), source.array(np.float32, N_CENTROIDS * dim).copy()
