"""The real gensim's `SaveLoad.load` opens any model, so it has to open the replaced ones too."""

import functools
import os
from typing import Any

from vsmcore import _files, _storage
from vsmcore._errors import Error
from vsmcore.compat.gensim import pickles
from vsmcore.compat.gensim.embeddings.saving import Saved


def open_our_files_with(save_load: Any) -> None:
    """Changes the class itself, since topic models and users' classes inherit from it."""
    original = save_load.load.__func__

    @functools.wraps(original)
    def load(cls: type, fname: Any, mmap: str | None = None) -> Any:
        if not _holds_replaced_class(fname):
            return original(cls, fname, mmap)
        return Saved.load(fname, mmap)

    save_load.load = classmethod(load)


def _holds_replaced_class(path: object) -> bool:
    if not isinstance(path, str | os.PathLike):
        return False
    try:
        head = _files.head_of(path)
    except (Error, OSError):  # gensim then reports it in its own way.
        return False
    return _storage.is_stored(head) or pickles.starts_a_model(head)
