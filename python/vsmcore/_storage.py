"""The .vsm file: safetensors, with the format version, the kind and JSON records as metadata.

The safetensors package copies every array in and out. Here arrays are streamed and memory-mapped.
"""

import contextlib
import itertools
import json
import math
import mmap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vsmcore import _files
from vsmcore._errors import DataError
from vsmcore._files import PathLike, checksums
from vsmcore._files.checksums import verify_array as verify_array

FORMAT_VERSION = 2  # Version 1, which has no checksums, is read too.
_DTYPES = {
    "F64": "<f8",
    "F32": "<f4",
    "F16": "<f2",
    "I64": "<i8",
    "I32": "<i4",
    "U32": "<u4",
    "U8": "|u1",
}
_DATA_ALIGNMENT = 64
_BLOCKS_CHECKED_ON_OPENING = 8

_CHECKSUMS = "checksums"
_ATTACHED = "attached."

T = TypeVar("T")
Arrays = dict[str, NDArray[Any]]
Contents = tuple[dict[str, object], Arrays]  # A file's records, and its arrays.


class Attachment:
    """Bytes in a record that are too many for the header, so the file holds them as an array."""

    def __init__(self, contents: bytes) -> None:
        self.contents = contents

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Attachment) and self.contents == other.contents

    def __hash__(self) -> int:
        return hash(self.contents)


@dataclass(frozen=True)
class Stored:
    """An open file. Nothing in it is trusted until `record` or `array` has checked it.

    A record is whatever msgspec encodes. It may also hold an `Attachment`, or an object whose
    class has `_to_record`, `_record_type` and `_from_record`.
    """

    name: str
    kind: str
    metadata: Mapping[str, str]
    arrays: Arrays
    attachments: Arrays  # By their checksums. They belong to the whole file, and to every part.

    @classmethod
    def of(cls, name: str, metadata: Mapping[str, str], arrays: Arrays) -> "Stored":
        own = {key: array for key, array in arrays.items() if not key.startswith(_ATTACHED)}
        return cls(name, metadata["kind"], metadata, own, _inside(_ATTACHED, arrays))

    def all_arrays(self) -> Arrays:
        return self.arrays | under(_ATTACHED, self.attachments)

    def record(self, name: str, type: type[T]) -> T:
        return self._decoded(name, self.metadata.get(name, "null"), type)

    def record_in(self, name: str, key: str, type: type[T]) -> T:
        """One entry of a record that is a mapping."""
        return self._decoded(key, json.dumps(self.record(name, dict[str, Any])[key]), type)

    def json_array(self, name: str, type: type[T]) -> T:
        """A record that is too large for the header."""
        return self._decoded(name, self.array(name, np.uint8, None).tobytes(), type)

    def _decoded(self, name: str, text: str | bytes, type: type[T]) -> T:
        import msgspec

        try:
            return msgspec.json.decode(text, type=type, dec_hook=self.restored)
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            raise self.damaged(f"its {name} record is wrong ({error})") from None

    def restored(self, type: Any, value: Any) -> Any:
        """An attachment or an object, from what a record holds of it."""
        import msgspec

        if type is not Attachment:
            record = msgspec.convert(value, type._record_type, dec_hook=self.restored)
            return type._from_record(record)
        if not isinstance(value, str) or value not in self.attachments:
            raise ValueError("an attachment is missing")
        verify_array(self.attachments[value])
        return Attachment(self.attachments[value].tobytes())

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
        """A read-only array that agrees with its checksums. An extent of None allows any."""
        array = self.mapped_array(name, dtype, *shape)
        verify_array(array)
        return array

    def mapped_array(self, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
        """As `array`, but not read yet: for a large one of which a query needs only a part.

        Whatever goes on to read all of it calls `verify_array` first.
        """
        array = self.arrays.get(name)
        if array is None or array.dtype != dtype or array.ndim != len(shape):
            raise self.damaged(f"its {name} array is missing or of the wrong type")
        if any(want not in (None, have) for want, have in zip(shape, array.shape, strict=True)):
            raise self.damaged(f"its {name} array has the wrong shape")
        return array

    def part(self, prefix: str) -> "Stored":
        """What was put `under` that prefix. It inherits the whole file's other records."""
        metadata = _inside(prefix, self.metadata)
        arrays = _inside(prefix, self.arrays)
        kind = self.record(f"{prefix}kind", str) if "kind" in metadata else self.kind
        return Stored(self.name, kind, {**self.metadata, **metadata}, arrays, self.attachments)

    def require_kind(self, kind: str) -> None:
        if self.kind != kind:
            raise DataError(f"{self.name} holds {self.kind!r}, not {kind!r}")

    def damaged(self, reason: str) -> DataError:
        return DataError(f"{self.name} is damaged: {reason}")


def under(prefix: str, named: Mapping[str, T]) -> dict[str, T]:
    return {prefix + name: value for name, value in named.items()}


def _inside(prefix: str, named: Mapping[str, T]) -> dict[str, T]:
    return {name[len(prefix) :]: named[name] for name in named if name.startswith(prefix)}


def in_memory(kind: str, records: Mapping[str, object], arrays: Arrays) -> Stored:
    """What `read` would give after `write`."""
    import msgspec

    for array in arrays.values():  # Or damage would be saved under fresh checksums.
        verify_array(array)
    attachments: Arrays = {}

    def as_plain(value: Any) -> object:
        if not isinstance(value, Attachment):
            return value._to_record()
        array = np.frombuffer(value.contents, np.uint8)
        checksum = fingerprint_of([array])
        attachments[checksum] = array
        return checksum

    metadata = {"vsmcore_format": str(FORMAT_VERSION), "kind": kind}
    for name, value in records.items():
        metadata[name] = msgspec.json.encode(value, enc_hook=as_plain).decode()
    return Stored("the copy", kind, metadata, arrays, attachments)


def write(path: PathLike, kind: str, records: Mapping[str, object], arrays: Arrays) -> None:
    stored = in_memory(kind, records, arrays)
    with _files.write_whole(path) as stream:
        write_to(stream, stored)


def write_to(stream: IO[bytes], stored: Stored) -> None:
    # safetensors allows no gaps, so only the order of the arrays can keep them aligned: whole
    # cache lines first, and then the widest types.
    ordered = dict(sorted(stored.all_arrays().items(), key=lambda item: -_alignment_of(item[1])))
    header = np.frombuffer(_header_for(stored.metadata, ordered), np.uint8)
    checksums.write_with_checksums(stream, itertools.chain([header], _bytes_of(ordered)))


def _alignment_of(array: NDArray[Any]) -> int:
    return (
        _DATA_ALIGNMENT
        if array.shape[1:] and array[:1].nbytes % _DATA_ALIGNMENT == 0
        else array.itemsize
    )


def _header_for(metadata: Mapping[str, str], arrays: Arrays) -> bytes:
    """With its length before it. It lists the checksums as the last array."""
    entries: dict[str, object] = {"__metadata__": metadata}
    dtype_names = {code: name for name, code in _DTYPES.items()}
    end = 0
    for name, array in arrays.items():
        offsets = [end, end + array.nbytes]
        dtype = dtype_names[array.dtype.str]
        entries[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        end += array.nbytes
    # The checksums cover the header too, whose length depends on how many they are.
    n_blocks = checksums.count_blocks(end)
    while True:
        entries[_CHECKSUMS] = {
            "dtype": "U8",
            "shape": [n_blocks, checksums.CHECKSUM_BYTES],
            "data_offsets": [end, end + n_blocks * checksums.CHECKSUM_BYTES],
        }
        text = json.dumps(entries, separators=(",", ":")).encode()
        text += b" " * (-(8 + len(text)) % _DATA_ALIGNMENT)
        needed = checksums.count_blocks(8 + len(text) + end)
        if needed == n_blocks:
            return len(text).to_bytes(8, "little") + text
        n_blocks = needed


def _bytes_of(arrays: Arrays) -> Iterator[NDArray[np.uint8]]:
    """In pieces, so that an array that is not contiguous is never copied whole."""
    for array in arrays.values():
        step = max(1, checksums.BLOCK_BYTES // max(1, array[:1].nbytes))
        for start in range(0, len(array), step):
            yield np.ascontiguousarray(array[start : start + step]).reshape(-1).view(np.uint8)


def is_stored(head: bytes) -> bool:
    """Whether a file that starts with `head` is a safetensors file."""
    return head[4:10] == b'\0\0\0\0{"'


def read(path: PathLike, blocks: Iterable[bytes] | None = None) -> Stored:
    """Maps the file if it can. Otherwise reads and checks it, from `blocks` if those are given."""
    return _parsed(_files.display_name(path), contents_of(path, blocks))[0]


def from_bytes(name: str, contents: bytes) -> Stored:
    return _parsed(name, memoryview(contents))[0]


def verify(path: PathLike) -> str:
    """Checks all that can be checked, and says what that was. Damage raises `DataError`."""
    contents = contents_of(path)
    stored, sums = _parsed(_files.display_name(path), contents)
    if sums is None:
        return (
            f"{stored.name} has format version 1, which has no checksums: its header, shapes and "
            "length are right, but its numbers cannot be checked; saving it again adds checksums"
        )
    sums.check(contents, 0, len(contents))
    return f"{stored.name} is intact: all {len(contents):,} bytes agree with its checksums"


def _parsed(name: str, contents: memoryview) -> tuple[Stored, checksums.Checksums | None]:
    if not is_stored(bytes(contents[:10])):
        raise DataError(f"{name} is not a .vsm file")
    data_start = 8 + int.from_bytes(contents[:8], "little")
    with _as_damage(name):
        header = json.loads(bytes(contents[8:data_start]))
        metadata = {key: str(value) for key, value in header.pop("__metadata__", {}).items()}
        version = int(metadata.get("vsmcore_format", 0))
    if version > FORMAT_VERSION:
        raise DataError(f"{name} has format version {version}; upgrade vsmcore to open it")
    if version < 1 and _CHECKSUMS not in header:
        raise DataError(f"{name} is not a supported format: safetensors, but not saved by vsmcore")
    with _as_damage(name):
        data = contents[data_start:]
        arrays = {key: _array_in(data, **entry) for key, entry in header.items()}
        spans = sorted(entry["data_offsets"] for entry in header.values())
        if [*(start for start, _ in spans), len(data)] != [0, *(end for _, end in spans)]:
            raise ValueError("the arrays do not fill the file end to end")
        # The version itself may be what is damaged, so checksums count wherever they are found.
        has_checksums = version != 1 or _CHECKSUMS in arrays
        n_blocks = len(arrays.pop(_CHECKSUMS)) if has_checksums else None
        stored = Stored.of(name, metadata, arrays)
    if n_blocks is None:
        return stored, None
    sums = checksums.Checksums(name, contents, n_blocks)
    if isinstance(contents.obj, checksums.MappedFile):
        contents.obj.checksums = sums
        sums.check(contents, 0, data_start)
        sums.check_sample(contents, _BLOCKS_CHECKED_ON_OPENING)
    else:
        sums.check(contents, 0, len(contents))
    return stored, sums


@contextlib.contextmanager
def _as_damage(name: str) -> Iterator[None]:
    """A header may hold any JSON, so almost any error can come of using it."""
    try:
        yield
    except (
        AttributeError,
        KeyError,
        OverflowError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise DataError(f"{name} is damaged or cut short") from error


def contents_of(path: PathLike, blocks: Iterable[bytes] | None = None) -> memoryview:
    """A file's bytes: mapped if it is local and not compressed, and otherwise read."""
    if _files.can_be_mapped(path):
        with _files.file_errors("read", path), _files.open_stored(path) as file:
            return memoryview(checksums.MappedFile(file.fileno(), 0, access=mmap.ACCESS_READ))
    contents = bytearray()
    for block in _files.read_blocks(path) if blocks is None else blocks:
        contents += block
    return memoryview(contents).toreadonly()


def _array_in(
    data: memoryview, dtype: str, shape: list[int], data_offsets: list[int]
) -> NDArray[Any]:
    start, end = data_offsets
    array = np.frombuffer(data[start:end], _DTYPES[dtype])
    if min(start, *shape, 0) < 0 or array.size != math.prod(shape) or not array.flags.aligned:
        raise ValueError("the array is not where the header says")
    return array.reshape(shape)


def fingerprint_of(arrays: Iterable[NDArray[Any]], prefix: bytes = b"") -> str:
    """A hash of the arrays' contents, by which a checkpoint recognises its data."""
    import hashlib

    digest = hashlib.sha256(prefix)
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
