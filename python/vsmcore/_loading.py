"""Opening a file without knowing what it holds."""

from typing import Any

from vsmcore import _storage
from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore._registry import REGISTRY
from vsmcore.lm.ngram.arpa import is_arpa
from vsmcore.vectors import Vectors, formats


def load(path: PathLike) -> Any:
    """Returns whatever the file holds: a model, a `Corpus` or `Vectors`."""
    if is_arpa(path):
        return REGISTRY["ngram-lm"].load().load(path)
    source = formats.open_file(path, formats.ReadOptions())
    return from_stored(source) if isinstance(source, _storage.Stored) else Vectors._of(*source)


def from_stored(source: _storage.Stored) -> Any:
    if source.kind not in REGISTRY:
        raise DataError(f"{source.name} holds a {source.kind!r}; upgrade vsmcore to open it")
    return REGISTRY[source.kind].load()._from_stored(source)


def placed(model: Any, device: str, threads: int | None = None) -> Any:
    """On that device, with this machine's threads in place of those that it was trained with."""
    model._place(device, threads)
    return model
