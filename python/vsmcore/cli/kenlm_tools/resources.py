"""The memory and the temporary folder, as KenLM's programs are told them."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator

import click

from vsmcore._errors import SettingError
from vsmcore.backend.memory import allowed_memory

_UNITS = "bKMGTPEZY"


def size(text: str) -> int:
    """In bytes. As for GNU sort, it is a number and a unit, which is K unless it is given."""
    parts = re.fullmatch(rf"(\d+\.?\d*|\.\d+) *([%k{_UNITS}]?)", text)
    if not parts or not float(parts[1]):
        raise click.BadParameter(f"{text!r} is not a size such as 4G, 500M or 80%")
    unit = {"": "K", "k": "K"}.get(parts[2], parts[2])
    unit_bytes = allowed_memory() / 100 if unit == "%" else 1024 ** _UNITS.index(unit)
    return max(int(min(float(parts[1]) * unit_bytes, allowed_memory())), 1)


@contextlib.contextmanager
def temporary_files_at(prefix: str | None) -> Iterator[None]:
    """`prefix` is a folder, or the start of a file's name. Our temporary files have no names."""
    usual = tempfile.tempdir
    if prefix:
        folder = prefix if os.path.isdir(prefix) else os.path.dirname(prefix) or "."
        if not os.path.isdir(folder):
            raise SettingError(f"-T names the folder {folder}, which does not exist")
        tempfile.tempdir = folder
    try:
        yield
    finally:
        tempfile.tempdir = usual
