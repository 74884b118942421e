"""Linux and macOS. The docstrings here are the contracts that `windows` meets too."""

import sys

assert sys.platform != "win32"  # Type checkers read no further there.

import contextlib
import errno
import fcntl
import os
import stat
from typing import IO

_MOST_LINKS = 40

register_at_fork = os.register_at_fork


def physical_memory() -> int:
    """In bytes."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def machine_name() -> str:
    return os.uname().nodename


def open_to_read(path: str) -> IO[bytes]:
    """The file can still be replaced while it is open or mapped."""
    return open(path, "rb")


def lock(file: IO[bytes]) -> None:
    """Keeps `remove_if_unlocked` from the file until it is closed or the process ends."""
    with contextlib.suppress(OSError):  # Where nothing locks, nothing is removed.
        fcntl.flock(file, fcntl.LOCK_EX)


def remove_if_unlocked(path: str) -> None:
    """Raises `OSError` if it is locked."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        os.unlink(path)
    finally:
        os.close(descriptor)


def inherit_permissions(path: str, target: str) -> None:
    """For a new file that is to replace `target`."""
    os.chmod(path, stat.S_IMODE(os.stat(target).st_mode))


def replace(file: IO[bytes], target: str, spare_name: str) -> None:
    """Renames a locked file, which may get closed. The earlier target may go to `spare_name`."""
    os.replace(file.name, target)


def descriptor_of(path: str) -> int | None:
    """1 for /dev/stdout, N for /dev/fd/N and /proc/self/fd/N, and so for links to those."""
    descriptor_folders = {os.path.realpath("/dev/fd"), os.path.realpath("/proc/self/fd")}
    for _ in range(_MOST_LINKS):
        folder, last = os.path.split(path)
        if last.isdecimal() and os.path.realpath(folder) in descriptor_folders:
            return int(last) if int(last) < 2**31 else None
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def check_open_for_writing(descriptor: int) -> None:
    if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
        raise OSError(errno.EBADF, "it is open only for reading")


def widen_pipe(descriptor: int, n_bytes: int) -> None:
    """If it is a pipe, and the system can."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, n_bytes)


def set_up_standard_streams() -> None:
    """Makes printed text such that other programs, and vsmcore itself, can read it."""


def is_closed_pipe(error: BaseException) -> bool:
    """Whether the error says that the reader of standard output has gone."""
    return isinstance(error, BrokenPipeError)
