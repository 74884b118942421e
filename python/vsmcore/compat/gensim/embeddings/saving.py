"""`save` and `load` of gensim's classes, with .vsm files in place of pickles."""

import abc
import datetime
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files, _storage
from vsmcore._errors import DataError, SettingError
from vsmcore.compat.gensim import pickles
from vsmcore.compat.gensim.embeddings import streams
from vsmcore.compat.gensim.embeddings.errors import WrongClassError
from vsmcore.compat.gensim.embeddings.streams import PathOrFile
from vsmcore.vectors import formats

if TYPE_CHECKING:
    from typing_extensions import Self

Scalar: TypeAlias = bool | int | float | str | None

_CLASS_RECORD = "gensim.class"
_CLASSES: dict[str, type["Saved"]] = {}  # By the names that files have for them.


class Saved(abc.ABC):
    """A class that sets `_saved_as` is what its files open as, even through a base class."""

    _saved_as: ClassVar[str]
    _saved_without_name: ClassVar[str]  # What opens a file that names no class.

    def __init_subclass__(cls) -> None:
        if "_saved_as" in vars(cls):
            _CLASSES[cls._saved_as] = cls

    @abc.abstractmethod
    def _contents(self) -> tuple[str, _storage.Contents]:
        """The kind of its file, and what is in it."""

    @abc.abstractmethod
    def _restore(self, stored: _storage.Stored, is_mapped: bool) -> None:
        """Fills an object on which `__init__` has not run."""

    def save(
        self,
        fname_or_handle: PathOrFile,
        separately: Iterable[str] | None = None,
        sep_limit: int = 10485760,
        ignore: Iterable[str] = frozenset(),
        pickle_protocol: int = 4,
    ) -> None:
        """Writes one .vsm file, whatever its name. The other arguments have no effect."""
        kind, (records, arrays) = self._contents()
        stored = _storage.in_memory(kind, records | {_CLASS_RECORD: self._saved_as}, arrays)
        with streams.writing(fname_or_handle) as stream:
            _storage.write_to(stream, stored)

    @classmethod
    def load(cls, fname: PathOrFile, mmap: str | None = None) -> "Self":
        """Opens what `save` wrote, or what gensim's did, without running any code in the file.

        With `mmap="r"`, the large arrays stay in the file, and cannot be changed in place.
        """
        if mmap not in (None, "", "r", "c"):
            raise SettingError(f"mmap is None, 'r' or 'c', not {mmap!r}: a file is never changed")
        stored = _opened(fname, is_mapped=mmap == "r")
        if isinstance(stored, pickles.Pickled):
            return cls._from_pickled(stored)  # type: ignore[no-any-return]
        saved = _CLASSES.get(stored.record(_CLASS_RECORD, str | None) or "")  # type: ignore[arg-type]
        if saved is None or saved._saved_without_name != cls._saved_without_name:
            saved = _CLASSES[cls._saved_without_name]
        if saved._saved_as == cls._saved_as:
            saved = cls  # It may be a user's subclass.
        if not issubclass(saved, cls):
            raise WrongClassError(f"{stored.name} was not saved by {cls._saved_as}")
        loaded = saved.__new__(saved)
        loaded._restore(stored, is_mapped=mmap == "r")
        return loaded

    @classmethod
    def _from_pickled(cls, pickled: pickles.Pickled) -> Any:
        """As in gensim, `KeyedVectors.load` returns a whole model if that is what was saved."""
        saved = cls if pickled.kind == cls._saved_as else _CLASSES.get(pickled.kind)
        if saved is None or not (issubclass(saved, cls) or cls._saved_as == "KeyedVectors"):
            raise WrongClassError(f"{pickled.name} holds {pickled.kind}, not {cls._saved_as}")
        return pickles.restored(saved, pickled)

    def add_lifecycle_event(self, event_name: str, log_level: int = 20, **event: object) -> None:
        """Adds an entry to the list `lifecycle_events`, which is not saved."""
        entry = event | {"event": event_name, "datetime": datetime.datetime.now().isoformat()}
        if (events := vars(self).setdefault("lifecycle_events", [])) is not None:
            events.append(entry)


def refuse_load_on_instance(model: Saved) -> None:
    """`model.load(path)` looks as if it changed the model, so gensim refuses it."""
    vars(model)["load"] = _load_on_instance


def _load_on_instance(*_: object, **__: object) -> NoReturn:
    raise WrongClassError("load returns a new model; call it on the class")


def scalar_attributes(owner: object) -> dict[str, Scalar]:
    """The public attributes that are numbers or strings, a user's own included."""
    public = {name: value for name, value in vars(owner).items() if not name.startswith("_")}
    plain = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in public.items()
    }
    return {name: value for name, value in plain.items() if isinstance(value, Scalar)}


def restore_attributes(owner: object, attributes: dict[str, Scalar]) -> None:
    """A file cannot replace a method, a private attribute, or one that holds more than a scalar."""
    for name, value in attributes.items():
        is_free = not name.startswith("_") and not hasattr(type(owner), name)
        if is_free and isinstance(vars(owner).get(name), Scalar):
            setattr(owner, name, value)


def held(array: NDArray[Any], is_mapped: bool) -> NDArray[Any]:
    """An array of a file as it is, or a copy that has been checked."""
    if is_mapped:
        return array
    _storage.verify_array(array)
    return array.copy()


def _opened(file: PathOrFile, is_mapped: bool) -> _storage.Stored | pickles.Pickled:
    if not isinstance(file, str | os.PathLike):
        contents = b"".join(streams.read_blocks(file))
        parse = pickles.from_bytes if pickles.is_pickle(contents) else _storage.from_bytes
        return parse(streams.name_of(file), contents)
    if pickles.is_pickle(_files.head_of(file)):
        return pickles.read(file, is_mapped)
    stored = formats.open_file(file, formats.ReadOptions(limit=1))
    if not isinstance(stored, _storage.Stored):
        raise DataError(f"{file} is not a .vsm file; use KeyedVectors.load_word2vec_format")
    return stored
