"""The hidden file that a save fills before it takes the target's name.

A save holds a lock on its file. The system releases the lock however the process ends, so a file
with no lock belongs to a save that was killed.
"""

import contextlib
import os
import re
import time
import zlib
from collections.abc import Iterator
from typing import IO

from vsmcore._system import system

# Some shared file systems do not show one machine's locks to another.
_OTHER_MACHINE_SECONDS = 3600


@contextlib.contextmanager
def temporary_beside(target: str) -> Iterator[IO[bytes]]:
    """A new, locked file, which is removed at the end unless it has been renamed."""
    while True:
        path = temporary_name(target)
        with contextlib.ExitStack() as clean_up, open(path, "xb") as file:
            clean_up.callback(_remove, path)  # After it is closed, as Windows requires.
            system.lock(file)
            if os.path.exists(path):  # Another save may have removed it before the lock.
                yield file
                return


def temporary_name(target: str) -> str:
    """A new one, of the kind that `remove_abandoned` looks for."""
    folder, name = os.path.split(target)
    return os.path.join(folder, f"{_prefix(name)}{_machine_tag()}{os.urandom(4).hex()}.tmp")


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
            path = os.path.join(folder, entry)
            with contextlib.suppress(OSError):
                idle_seconds = time.time() - os.lstat(path).st_mtime
                if match[1] == _machine_tag() or idle_seconds > _OTHER_MACHINE_SECONDS:
                    system.remove_if_unlocked(path)


def _remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def _prefix(name: str) -> str:
    return f".{name[:50]}."


def _machine_tag() -> str:
    return f"{zlib.crc32(os.fsencode(system.machine_name())):08x}"
