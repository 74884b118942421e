"""The hidden file that a save fills before it takes the target's name.

A save holds a lock on its file. The system releases the lock however the process ends, so a file
with no lock belongs to a save that was killed.
"""

import contextlib
import fcntl
import os
import re
import time
import zlib
from collections.abc import Iterator
from typing import IO

# Some shared file systems do not show one machine's locks to another.
_OTHER_MACHINE_SECONDS = 3600


@contextlib.contextmanager
def temporary_beside(target: str) -> Iterator[IO[bytes]]:
    """A new, locked file, which is removed at the end unless it has been renamed."""
    folder, name = os.path.split(target)
    while True:
        path = os.path.join(folder, f"{_prefix(name)}{_machine_tag()}{os.urandom(4).hex()}.tmp")
        with open(path, "xb") as file:
            try:
                with contextlib.suppress(OSError):  # Where nothing locks, nothing is removed.
                    fcntl.flock(file, fcntl.LOCK_EX)
                if os.path.exists(path):  # Another save may have removed it before the lock.
                    yield file
                    return
            finally:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(path)


def remove_abandoned(target: str) -> None:
    """Removes what killed saves of `target` left. A failure here never stops a save."""
    folder, name = os.path.split(target)
    prefix = _prefix(name)
    try:
        candidates = [entry for entry in os.listdir(folder) if entry.startswith(prefix)]
    except OSError:
        return
    for entry in candidates:
        if match := re.fullmatch(r"([0-9a-f]{8})?[0-9a-f]{8}\.tmp", entry[len(prefix) :]):
            with contextlib.suppress(OSError):
                _remove_if_unlocked(os.path.join(folder, entry), match[1] == _machine_tag())


def _remove_if_unlocked(path: str, is_from_this_machine: bool) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        idle_seconds = time.time() - os.fstat(descriptor).st_mtime
        if is_from_this_machine or idle_seconds > _OTHER_MACHINE_SECONDS:
            os.unlink(path)
    finally:
        os.close(descriptor)


def _prefix(name: str) -> str:
    return f".{name[:50]}."


def _machine_tag() -> str:
    return f"{zlib.crc32(os.fsencode(os.uname().nodename)):08x}"
