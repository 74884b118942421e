"""What a command checks about its files before it does any work."""

import errno
import glob
import os
import stat
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

from vsmcore._errors import MissingFileError, SettingError, quoted
from vsmcore._files.names import (
    STANDARD_INPUT,
    PathLike,
    display_name,
    file_errors,
    is_remote,
    local_path,
)
from vsmcore._files.writing import check_writable
from vsmcore._system import system


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Each output can be written and replaces no input or other output, and each input exists.

    An input may be a folder or a glob. None stands for an option that was not given.
    """
    written: dict[Hashable, PathLike] = {}
    for output in outputs:
        if output is None:
            continue
        check_writable(output)
        identity = _identity_of(output)
        if identity in written:
            raise SettingError(
                f"{output} would replace the other output {written[identity]}; name another"
            )
        if identity is not None:
            written[identity] = output
    given = [name for name in inputs if name is not None]
    for name in given:
        _check_exists(name)
    for name in given:
        for file in files_named_by(name):
            if (output := written.get(_identity_of(file))) is not None:
                raise SettingError(
                    f"{output} would replace the input {display_name(file)}; name another output"
                )


def files_named_by(name: PathLike) -> list[PathLike]:
    """The file itself, the matches of a glob, or the files under a folder that are not hidden."""
    if name == STANDARD_INPUT or is_remote(name):
        return [name]
    path = local_path(name)
    if os.path.isdir(path):
        matches = [path]
    elif _exists(path):
        return [name]
    else:
        matches = sorted(glob.glob(path, recursive=True))
    folders_seen: set[str] = set()
    files = (file for match in matches for file in _files_at(Path(match), folders_seen))
    return list(dict.fromkeys(files))


def _files_at(path: Path, folders_seen: set[str]) -> Iterator[Path]:
    """Links are followed, but into each folder only once."""
    if not os.path.isdir(path):
        yield path
    elif (real := os.path.realpath(path)) not in folders_seen:
        folders_seen.add(real)
        with file_errors("read", path):
            names = sorted(os.listdir(path))
        for name in names:
            if not name.startswith("."):
                yield from _files_at(path / name, folders_seen)


def _check_exists(name: PathLike) -> None:
    if name == STANDARD_INPUT or is_remote(name):
        return
    path = local_path(name)
    if _exists(path):
        return
    if glob.escape(path) == path:
        with file_errors("read", name):
            os.stat(path)  # For the system's own reason.
    elif next(glob.iglob(path, recursive=True), None) is None:
        missing = MissingFileError(f"no file matches {quoted(path, 200)}")
        missing.errno = errno.ENOENT
        raise missing


def _exists(path: str) -> bool:
    """/dev/stdin does, even on a system that has no such file."""
    return os.path.exists(path) or system.descriptor_of(path) == 0


def _identity_of(path: PathLike) -> Hashable | None:
    """Equal for two names of one file. None for a pipe or a device, which nothing replaces."""
    if is_remote(path):
        return os.fspath(path)
    try:
        status = os.fstat(0) if path == STANDARD_INPUT else os.stat(local_path(path))
    except OSError:
        return _real_name(path)
    if not stat.S_ISREG(status.st_mode):
        return None
    # Some of Windows' file systems give every file the number 0.
    return (status.st_dev, status.st_ino) if status.st_ino else _real_name(path)


def _real_name(path: PathLike) -> str:
    return os.path.normcase(os.path.realpath(local_path(path)))
