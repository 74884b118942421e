"""Finding out which model a file holds, without opening it as one."""

from vsmcore import _files, _storage
from vsmcore._registry import REGISTRY


def class_in(path: str) -> type:
    """The class that a .vsm file would be opened as, or `object` for any other file."""
    if not _storage.is_stored(_files.head_of(path)):
        return object
    entry = REGISTRY.get(_storage.read(path).kind)
    return entry.load() if entry else object
