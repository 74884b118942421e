"""NumPy's arrays and scalars, from their stand-ins and from the files beside a pickle.

NumPy's own reconstructors are never called: given a crafted type, they treat bytes as pointers.
"""

import math
import os
import re
import tokenize
import zipfile
import zlib
from collections.abc import Callable
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._errors import DataError, MissingFileError
from vsmcore.compat.gensim.pickles import names
from vsmcore.compat.gensim.pickles.stand_ins import Instance, MalformedError

_PLAIN_TYPE = re.compile(r"b1|[iu][1248]|f[248]|[US][1-9][0-9]{0,5}")
_MOST_DIMENSIONS = 2


def is_array(value: object) -> bool:
    return type(value) is Instance and (
        value.maker in names.ARRAYS or value.maker in names.BUFFER_ARRAYS
    )


def array_of(value: Instance) -> NDArray[Any]:
    """A new array. One of objects holds them as they were parsed, stand-ins included."""
    match value.arguments if value.maker in names.BUFFER_ARRAYS else value.state:
        case (1, tuple(shape), dtype, is_fortran, data):
            order = "F" if is_fortran is True else "C"
        case (data, dtype, tuple(shape), "C" | "F" as order):
            pass
        case _:
            raise MalformedError("an array has no contents")
    if len(shape) > _MOST_DIMENSIONS or not all(type(n) is int and 0 <= n < 2**31 for n in shape):
        raise MalformedError("an array has an impossible shape")
    size = math.prod(shape)
    if type(data) is list and (len(data),) == shape:
        return np.fromiter(data, object, size)
    flat = _numbers_in(data, dtype, size)
    return flat.reshape(shape, order=order).astype(flat.dtype.newbyteorder("="), order="C")  # type: ignore[call-overload,no-any-return]


def scalar_of(arguments: tuple[Any, ...], spend: Callable[[int], None]) -> object:
    """As Python's own number or string. `spend` is told its size."""
    match arguments:
        case (_, b""):
            return ""
        case (dtype, str() | bytes() | memoryview() as data):
            spend(len(data))
            return _numbers_in(data, dtype, 1).item()
    raise MalformedError("a number has no contents")


def _numbers_in(data: object, dtype: object, size: int) -> NDArray[Any]:
    kind = _dtype_of(dtype)
    if type(data) is str:  # From Python 2.
        data = data.encode("latin-1", "replace")
    if not isinstance(data, bytes | memoryview) or len(data) != size * kind.itemsize:
        raise MalformedError("an array has the wrong size")
    if kind.kind == "U" and np.frombuffer(data, kind.str[0] + "u4").max(initial=0) > 0x10FFFF:
        raise MalformedError("a string is not Unicode")
    return np.frombuffer(data, kind)


def _dtype_of(value: object) -> np.dtype[Any]:
    """Only the code and the byte order are read; the flags and fields in the file are not."""
    match value:
        case Instance(names.DTYPE, (str(code), *_), (_, "<" | ">" | "|" as byte_order, *_)):
            if _PLAIN_TYPE.fullmatch(code):
                dtype: np.dtype[Any] = np.dtype(byte_order + code)
                return dtype
    raise MalformedError("an array is neither of numbers nor of text")


def read_beside(stem: str, is_mapped: bool) -> NDArray[Any]:
    """An array that gensim kept in `stem.npy`, or beside a compressed model in `stem.npz`."""
    path = next((name for name in (f"{stem}.npy", f"{stem}.npz") if _files.exists(name)), None)
    if path is None:
        raise MissingFileError(
            f"{stem}.npy is missing: gensim keeps a model's large arrays in files beside it, "
            "whose names start with the model's"
        )
    with _files.file_errors("read", path):
        try:
            array = _load(path, is_mapped)
        except _NUMPY_ERRORS:
            raise DataError(f"{path} is damaged, or is not an array of numbers") from None
    if array.dtype.kind not in "biuf":
        raise DataError(f"{path} is not an array of numbers")
    return array.astype(array.dtype.newbyteorder("="), order="C", copy=False)


_NUMPY_ERRORS = (
    EOFError,
    KeyError,
    MemoryError,  # A header can claim any size.
    OverflowError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def _load(path: str, is_mapped: bool) -> NDArray[Any]:
    """NumPy trusts the length that a header claims, and a wrong one shifts every number."""
    if is_mapped and path.endswith(".npy") and not _files.is_remote(path):
        local = _files.local_path(path)
        mapped = np.lib.format.open_memmap(local, "r")  # It refuses objects too.
        if not mapped.flags.aligned or mapped.offset + mapped.nbytes != os.path.getsize(local):
            raise ValueError
        return mapped
    with _files.open_stored(path) as stream:
        if path.endswith(".npy"):
            return _read_whole(stream)
        with zipfile.ZipFile(stream) as archive, archive.open("val.npy") as member:
            return _read_whole(member)


def _read_whole(stream: IO[bytes]) -> NDArray[Any]:
    array = np.lib.format.read_array(stream, allow_pickle=False)
    if stream.read(1):
        raise ValueError
    return array
