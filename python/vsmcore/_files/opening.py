"""Opening a local or remote file as it is stored."""

import contextlib
import errno
import os
import sys
from typing import IO, cast

from vsmcore._errors import FileError
from vsmcore._files.names import (
    STANDARD_INPUT,
    PathLike,
    compression_of,
    file_errors,
    is_remote,
    local_path,
)
from vsmcore._system import system

_NOT_FOUND = 404


def open_stored(path: PathLike, mode: str = "rb") -> contextlib.AbstractContextManager[IO[bytes]]:
    """Nothing is decompressed. A remote file can seek if its server allows it."""
    if path == STANDARD_INPUT and mode == "rb":
        return contextlib.nullcontext(sys.stdin.buffer)
    if not is_remote(path):
        return (
            system.open_to_read(local_path(path)) if mode == "rb" else open(local_path(path), mode)
        )
    import smart_open

    try:
        return cast(IO[bytes], smart_open.open(os.fspath(path), mode, compression="disable"))
    except (ImportError, NotImplementedError) as error:
        raise FileError(f"cannot open {path}: {error}") from error
    except Exception as error:  # Each store's client has error classes of its own.
        if close := getattr(getattr(error, "response", None), "close", None):
            close()  # Older versions of smart_open leave a refused request's socket open.
        if _says_not_found(error):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT)) from error
        if isinstance(error, OSError):
            raise
        raise OSError(str(error)) from error


def can_be_mapped(path: PathLike) -> bool:
    """Whether it is a local file that is neither empty nor compressed."""
    local = local_path(path)
    return os.path.isfile(local) and os.path.getsize(local) > 0 and not compression_of(path)


def exists(path: PathLike) -> bool:
    """A remote file is missing only if its server says so. Any other failure is an error."""
    if not is_remote(path):
        return os.path.exists(local_path(path))
    try:
        with file_errors("read", path), open_stored(path):
            return True
    except FileNotFoundError:
        return False


def _says_not_found(error: Exception) -> bool:
    s3_response = getattr(getattr(error, "backend_error", None), "response", {})
    statuses = (
        s3_response.get("ResponseMetadata", {}).get("HTTPStatusCode"),
        getattr(getattr(error, "response", None), "status_code", None),  # requests
        getattr(error, "code", None),  # Google Cloud Storage
    )
    return _NOT_FOUND in statuses or type(error).__name__ == "ResourceNotFoundError"  # Azure
