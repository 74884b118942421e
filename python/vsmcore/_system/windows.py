"""Windows. `posix` says what each function promises."""

import sys

assert sys.platform == "win32"  # Elsewhere, type checkers read no further.

import _winapi
import contextlib
import ctypes
import errno
import io
import msvcrt
import os
import platform
import stat
import time
from collections.abc import Callable
from typing import IO

_SHARE_READ_WRITE_AND_DELETE = 7
_RETRY_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)
_RENAMING_SECONDS = 60
# Scripts use these names, and so does vsmcore.
_STANDARD_STREAMS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}


class _MemoryStatus(ctypes.Structure):
    """MEMORYSTATUSEX."""

    _fields_ = (
        ("length", ctypes.c_uint32),
        ("load", ctypes.c_uint32),
        ("total_physical", ctypes.c_uint64),
        ("others", ctypes.c_uint64 * 6),
    )


def register_at_fork(**hooks: Callable[[], object]) -> None:
    """Windows has no fork."""


def physical_memory() -> int:
    status = _MemoryStatus(ctypes.sizeof(_MemoryStatus))
    if not ctypes.WinDLL("kernel32").GlobalMemoryStatusEx(ctypes.byref(status)):
        raise ctypes.WinError()
    return int(status.total_physical)


def machine_name() -> str:
    return platform.node()


def open_to_read(path: str) -> IO[bytes]:
    if descriptor_of(path) == 0:
        return open(0, "rb", closefd=False)
    if os.path.isdir(path):  # Windows would say that access is denied.
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    return open(path, "rb", opener=_open_shared)


def _open_shared(path: str, flags: int) -> int:
    """Python's own way of opening a file forbids renaming it."""
    create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    create_file.restype = ctypes.c_ssize_t
    access = ctypes.c_uint32(_winapi.GENERIC_READ)
    sharing = _SHARE_READ_WRITE_AND_DELETE
    handle = create_file(path, access, sharing, None, _winapi.OPEN_EXISTING, 0, None)
    if handle == -1:
        code = ctypes.WinError(ctypes.get_last_error()).errno or errno.EINVAL
        raise OSError(code, os.strerror(code), path)
    return msvcrt.open_osfhandle(handle, flags)


def lock(file: IO[bytes]) -> None:
    """A file that is open for writing cannot be removed."""


def remove_if_unlocked(path: str) -> None:
    # `replace` has to close a file before it renames it, so a recent one may be in use.
    if time.time() - os.stat(path).st_mtime > _RENAMING_SECONDS:
        os.unlink(path)


def inherit_permissions(path: str, target: str) -> None:
    """They come from the folder. By the custom here, a read-only file is not replaced."""
    if not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")


def replace(file: IO[bytes], target: str, spare_name: str) -> None:
    file.close()
    for pause in _RETRY_SECONDS:  # Virus scanners and indexers hold new files for a moment.
        try:
            _replace_even_if_mapped(file.name, target, spare_name)
            return
        except (PermissionError, FileNotFoundError):
            time.sleep(pause)
    try:
        _replace_even_if_mapped(file.name, target, spare_name)
    except PermissionError as error:
        raise OSError(errno.EACCES, "another program has it open, or access is denied") from error


def _replace_even_if_mapped(path: str, target: str, spare_name: str) -> None:
    """A file that `open_to_read` has opened cannot be replaced, but it can be moved away."""
    with contextlib.suppress(PermissionError):
        os.replace(path, target)
        return
    os.rename(target, spare_name)
    try:
        os.replace(path, target)
    except BaseException:
        with contextlib.suppress(FileExistsError):  # Another save has come in between.
            os.rename(spare_name, target)
        raise
    with contextlib.suppress(OSError):  # If it is still mapped, a later save removes it.
        os.unlink(spare_name)


def descriptor_of(path: str) -> int | None:
    return _STANDARD_STREAMS.get(path.replace(os.sep, "/"))


def check_open_for_writing(descriptor: int) -> None:
    if descriptor == 0:
        raise OSError(errno.EBADF, "it is open only for reading")


def widen_pipe(descriptor: int, n_bytes: int) -> None:
    """Only the program that makes a pipe can choose its size."""


def set_up_standard_streams() -> None:
    """In a pipe or a file, Python would use a legacy code page, and double the CRs of CSV."""
    encoding = None if os.environ.get("PYTHONIOENCODING") else "utf-8"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding=encoding, errors=stream.errors, newline="\n")


def is_closed_pipe(error: BaseException) -> bool:
    """The C library reports it as an invalid argument."""
    cause = error.__cause__ or error
    if not isinstance(cause, OSError) or cause.errno not in (errno.EPIPE, errno.EINVAL):
        return False
    return cause.filename is None and stat.S_ISFIFO(os.fstat(1).st_mode)
