"""`save` and `load` of gensim's classes, with .vsm files in place of pickles."""

import abc
import math
import os
from collections.abc import Iterable
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files, _storage
from vsmcore._errors import DataError, SettingError
from vsmcore.compat.gensim import phrase_files, pickles
from vsmcore.compat.gensim.embeddings import streams
from vsmcore.compat.gensim.embeddings.errors import WrongClassError
from vsmcore.compat.gensim.embeddings.streams import PathOrFile
from vsmcore.compat.gensim.lifecycle import Lifecycle
from vsmcore.compat.gensim.utils import call_on_class_only
from vsmcore.vectors import formats

Scalar: TypeAlias = bool | int | float | str | None
_NotFinite: TypeAlias = tuple[Literal["inf", "-inf", "nan"]]  # JSON has no such numbers.

ATTRIBUTES_RECORD = "gensim"  # Only the file of a whole model has it.
_CLASS_RECORD = "gensim.class"
_CLASSES: dict[str, type["Saved"]] = {}  # By the names that files have for them.


class Saved(Lifecycle, abc.ABC):
    """A class that sets `_saved_as` is what its files open as, even through another class."""

    _saved_as: ClassVar[str] = ""
    _saved_without_name: ClassVar[str] = "KeyedVectors"  # What opens a file that names no class.
    _loads_only: ClassVar[tuple[str, ...] | None] = None  # As in gensim, some refuse the others.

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
        self.add_lifecycle_event("saving", fname_or_handle=streams.name_of(fname_or_handle))

    @classmethod
    def load(cls, fname: PathOrFile, mmap: str | None = None) -> Any:
        """Opens what `save` wrote, or what gensim's did, without running any code in the file.

        It returns what was saved, so `KeyedVectors.load` may return a whole model.
        With `mmap="r"`, the large arrays stay in the file, and cannot be changed in place.
        """
        if mmap not in (None, "", "r", "c"):
            raise SettingError(f"mmap is None, 'r' or 'c', not {mmap!r}: a file is never changed")
        stored = _opened(fname, is_mapped=mmap == "r")
        if isinstance(stored, pickles.Pickled):
            loaded = cls._from_pickled(stored)
        else:
            loaded = cls._from_stored(stored, is_mapped=mmap == "r")
        if vars(loaded).get("lifecycle_events"):  # Those of filling it with defaults.
            loaded.lifecycle_events = []
        loaded.add_lifecycle_event("loaded", fname=streams.name_of(fname))
        return loaded

    @classmethod
    def _from_stored(cls, stored: _storage.Stored, is_mapped: bool = False) -> Any:
        saved_as = _class_name_in(stored) or cls._saved_without_name
        loaded = object.__new__(cls._class_for_stored(saved_as, stored.name))
        loaded._restore(stored, is_mapped)
        return loaded

    @classmethod
    def _from_pickled(cls, pickled: pickles.Pickled) -> Any:
        loaded = object.__new__(cls._class_for(pickled.kind, pickled.name))
        loaded._restore_pickled(pickled)
        return loaded

    def _restore_pickled(self, pickled: pickles.Pickled) -> None:
        """As `_restore`, from a file that gensim saved."""
        pickles.restore(self, pickled)

    @classmethod
    def _class_for(cls, saved_as: str, file_name: str) -> type["Saved"]:
        if saved_as == cls._saved_as:
            return cls  # It may be a user's subclass.
        if cls._loads_only and saved_as not in cls._loads_only:
            raise WrongClassError(
                f"{file_name} holds {saved_as}, not {cls._saved_as}; open it with {saved_as}.load"
            )
        return _CLASSES[saved_as]

    @classmethod
    def _class_for_stored(cls, saved_as: str, file_name: str) -> type["Saved"]:
        """For a .vsm file, where `KeyedVectors` has an older promise to keep."""
        return cls._class_for(saved_as, file_name)


def _class_name_in(stored: _storage.Stored) -> str | None:
    """None for a file that vsmcore's own classes saved."""
    if stored.kind == phrase_files.KIND:
        return "FrozenPhrases" if phrase_files.is_frozen_in(stored) else "Phrases"
    name: str | None = stored.record(_CLASS_RECORD, str | None)  # type: ignore[arg-type]
    if name is None and ATTRIBUTES_RECORD not in stored.metadata:
        return None
    if name is None and stored.kind == "word2vec":  # The first release named no class.
        return "Word2Vec"
    if name not in _CLASSES:
        raise stored.damaged("it names none of gensim's classes")
    return name


def refuse_load_on_instance(model: Saved) -> None:
    """`model.load(path)` looks as if it changed the model, so gensim refuses it."""
    vars(model)["load"] = call_on_class_only


def scalar_attributes(owner: object) -> dict[str, object]:
    """The public attributes that are numbers or strings, a user's own included."""
    public = {name: value for name, value in vars(owner).items() if not name.startswith("_")}
    plain = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in public.items()
    }
    return {name: _as_json(value) for name, value in plain.items() if isinstance(value, Scalar)}


def _as_json(value: Scalar) -> object:
    return [str(value)] if isinstance(value, float) and not math.isfinite(value) else value


def attributes_in(stored: _storage.Stored, record: str) -> dict[str, Scalar]:
    """Reads a record that `scalar_attributes` made."""
    values = stored.record(record, dict[str, Scalar | _NotFinite])
    return {name: float(one[0]) if isinstance(one, tuple) else one for name, one in values.items()}


def restore_attributes(owner: object, attributes: dict[str, Scalar]) -> None:
    """A file cannot replace a method, a private attribute, or one that holds more than a scalar."""
    for name, value in attributes.items():
        is_free = not name.startswith("_") and not hasattr(type(owner), name)
        if is_free and isinstance(vars(owner).get(name), Scalar):
            setattr(owner, name, value)


def mapped_or_copied(array: NDArray[Any], is_mapped: bool) -> NDArray[Any]:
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
