"""Writing a file whole or not at all."""

import contextlib
import errno
import io
import os
import sys
from collections.abc import Iterator
from typing import IO

from vsmcore._cpu import start_writeback
from vsmcore._errors import FileError
from vsmcore._files.compression import compressing
from vsmcore._files.names import (
    STANDARD_INPUT,
    PathLike,
    compression_of,
    file_errors,
    is_remote,
    local_path,
)
from vsmcore._files.opening import open_stored
from vsmcore._files.temporary import remove_abandoned, temporary_beside, temporary_name
from vsmcore._system import system


@contextlib.contextmanager
def write_whole(path: PathLike, compress: bool = True) -> Iterator[IO[bytes]]:
    """A stream whose contents replace the file only once all of them are on the disk.

    A pipe, a device or an open descriptor such as /dev/stdout is written to as it is. Without
    `compress`, the caller has done what the name's suffix asks for.
    """
    with file_errors("write", path), _open_target(path) as stored:
        if compress and (compression := compression_of(path)):
            with compressing(stored, compression) as stream:
                yield stream
        else:
            yield stored


def start_flushing(stream: IO[bytes]) -> None:
    """Lets the disk work while the rest of a large file is made, so `write_whole` ends sooner."""
    if isinstance(stream, io.BufferedWriter) and isinstance(stream.raw, io.FileIO):
        start_writeback(stream.fileno())


def check_writable(path: PathLike) -> None:
    """Fails now, instead of after the work, if `write_whole` could not start."""
    with file_errors("write", path):
        if is_remote(path):
            _check_scheme(os.fspath(path))
        elif (descriptor := system.descriptor_of(local_path(path))) is not None:
            system.check_open_for_writing(descriptor)
        elif is_pipe_or_device(path):
            if not os.access(local_path(path), os.W_OK):
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        else:
            with temporary_beside(_target_of(path)):
                pass


def _open_target(path: PathLike) -> contextlib.AbstractContextManager[IO[bytes]]:
    if is_remote(path):
        _check_scheme(os.fspath(path))
        return open_stored(path, "wb")
    # Opening such a name again would truncate a file that the shell opened for appending.
    if (descriptor := system.descriptor_of(local_path(path))) is not None:
        for printed in (sys.stdout, sys.stderr):  # What was printed earlier comes first.
            if isinstance(printed, io.IOBase) and not printed.closed:
                printed.flush()
        return open(descriptor, "wb", closefd=False)
    if is_pipe_or_device(path):
        return open_stored(path, "wb")
    return _replacement(_target_of(path))


@contextlib.contextmanager
def _replacement(target: str) -> Iterator[IO[bytes]]:
    remove_abandoned(target)
    with temporary_beside(target) as file:
        if os.path.exists(target):
            system.inherit_permissions(file.name, target)
        # A second handle, since a caller's text wrapper closes the stream that it is given.
        with open(file.fileno(), "wb", closefd=False) as stream:
            yield stream
        os.fsync(file.fileno())
        system.replace(file, target, temporary_name(target))


def _check_scheme(url: str) -> None:
    from smart_open.transport import get_transport

    scheme = url.partition("://")[0].lower()
    if scheme in ("http", "https"):
        raise FileError(f"cannot write {url}: a web address can only be read")
    try:
        get_transport(scheme)
    except (ImportError, NotImplementedError) as error:
        raise FileError(f"cannot write {url}: {error}") from error


def is_pipe_or_device(path: PathLike) -> bool:
    """A rename would destroy one."""
    name = local_path(path)
    return os.path.exists(name) and not os.path.isfile(name) and not os.path.isdir(name)


def _target_of(path: PathLike) -> str:
    """The file that a save replaces, with links followed."""
    if path == STANDARD_INPUT:
        raise FileError("cannot write -: name a file, or /dev/stdout for a pipe")
    target = os.path.realpath(local_path(path))
    if os.path.isdir(target):
        raise FileError(f"cannot write {path}: it is a folder; name a file")
    with contextlib.suppress(FileNotFoundError):
        os.stat(target)  # Fails for a name that is too long, which the temporary name never is.
    return target
