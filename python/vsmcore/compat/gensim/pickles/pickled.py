"""An object that gensim saved, whose attributes are checked as they are taken out."""

import contextlib
import gc
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files, _storage
from vsmcore._errors import DataError, quoted
from vsmcore._files import PathLike
from vsmcore.compat.gensim.pickles import arrays, names, opcodes
from vsmcore.compat.gensim.pickles.stand_ins import Instance, MalformedError, Name

# Here a model keeps its user's own functions. At most their names are used, so they may be any.
_USERS_CODE = ["callbacks", "hashfxn", "scoring", "trim_rule"]
_REQUIRED: Any = object()


@dataclass(frozen=True)
class Pickled:
    name: str  # The file's.
    kind: str  # The class, as gensim 4 calls it; or "" for a part that is no model.
    attributes: dict[Any, Any]
    stem: str | None  # How the names of this object's array files start.
    is_mapped: bool = False

    def has(self, name: str) -> bool:
        return self.attributes.get(name) is not None or self._is_beside(name)

    def first(self, *spellings: str) -> str:
        """The name that this version of gensim had for an attribute."""
        return next(filter(self.has, spellings), spellings[0])

    def get(self, name: str, kind: Any, default: Any = _REQUIRED) -> Any:
        """`kind` is a type or a union of types. None counts as missing."""
        value = self.attributes.get(name)
        if value is None and default is not _REQUIRED:
            return default
        if not isinstance(value, kind):
            raise self.damaged(f"its {name} is missing or of the wrong type")
        return value

    def part(self, name: str) -> "Pickled":
        part = self.get(name, Instance)
        if type(part.state) is not dict:
            raise self.damaged(f"its {name} is empty")
        kind = names.CLASSES.get(part.maker, "")
        stem = self.stem and f"{self.stem}.{name}"
        return replace(self, kind=kind, attributes=part.state, stem=stem)

    def array(self, name: str, kinds: str, *shape: int | None) -> NDArray[Any]:
        """`kinds` are NumPy's letters for the types allowed. An extent of None allows any."""
        if not self._is_beside(name):
            array = self.array_of(self.attributes.get(name), name)
        elif self.stem is None:
            raise DataError(f"{self.name} has arrays in files beside it, so open it by its name")
        else:  # The caller gives `name`, so a file has no say in which path is opened.
            array = arrays.read_beside(f"{self.stem}.{name}", self.is_mapped)
        is_fitting = array.ndim == len(shape) and all(
            want in (None, have) for want, have in zip(shape, array.shape, strict=True)
        )
        if array.dtype.kind not in kinds or not is_fitting:
            raise self.damaged(f"its {name} has the wrong type or shape")
        return array

    def array_of(self, value: Any, name: str) -> NDArray[Any]:
        """Of any type and shape, from a value that was found inside the attribute `name`."""
        if not arrays.is_array(value):
            raise self.damaged(f"its {name} is missing, or is not an array")
        try:
            return arrays.array_of(value)
        except MalformedError as error:
            raise self.damaged(f"in its {name}, {error}") from None

    def numbers(self, values: Iterable[Any], dtype: type[np.generic], name: str) -> NDArray[Any]:
        values = list(values)
        allowed = {int, bool} if issubclass(dtype, np.integer) else {int, bool, float}
        if allowed.issuperset(map(type, values)):
            with contextlib.suppress(OverflowError):
                return np.array(values, dtype)
        raise self.damaged(f"its {name} has something other than numbers")

    def _is_beside(self, name: str) -> bool:
        return name in self.get("__numpys", list, [])

    def damaged(self, reason: str) -> DataError:
        return DataError(f"{self.name} is damaged: {reason}")


def is_pickle(head: bytes) -> bool:
    """Whether a file that starts with `head` is a pickle of a protocol that gensim writes."""
    return re.match(rb"\x80[\x02-\x05]", head) is not None and not _storage.is_stored(head)


def starts_a_model(head: bytes) -> bool:
    """Whether such a pickle is of a class that is read here. Its module and name come first."""
    found = re.search(rb"(gensim\.models\.[a-z0-9.]+)(?:\n|\x94\x8c.)(\w+)", head[:80], re.DOTALL)
    if not (found and is_pickle(head)):
        return False
    return Name(found[1].decode(), found[2].decode()) in names.CLASSES


def read(path: PathLike, is_mapped: bool = False) -> Pickled:
    pickled = from_bytes(_files.display_name(path), _storage.contents_of(path))
    return replace(pickled, stem=os.fspath(path), is_mapped=is_mapped)


def from_bytes(name: str, contents: bytes | memoryview) -> Pickled:
    was_collecting = gc.isenabled()
    gc.disable()  # Millions of small objects would be searched for garbage again and again.
    try:
        model, named = opcodes.parse(memoryview(contents))
    except MalformedError as error:
        raise DataError(f"{name} is damaged, or is not a model of gensim's: {error}") from None
    finally:
        if was_collecting:
            gc.enable()
    if type(model) is not Instance or model.maker not in names.CLASSES:
        held = model.maker if type(model) is Instance else type(model).__name__
        raise DataError(
            f"{name} is a pickle of {quoted(str(held))}; vsmcore reads only those of gensim's "
            "Word2Vec, FastText, Doc2Vec, KeyedVectors and phrases"
        )
    if type(model.state) is not dict:
        raise DataError(f"{name} is damaged: its model is empty")
    if strange := named - names.ALLOWED - _names_of_users_code(model.state):
        raise DataError(
            f"{name} names {quoted(min(map(str, strange)))}, which is no part of a gensim model, "
            "so it is refused; none of it has been run"
        )
    return Pickled(name, names.CLASSES[model.maker], model.state, None)


def _names_of_users_code(attributes: dict[Any, Any]) -> set[Name]:
    owners = [attributes, getattr(attributes.get("trainables"), "state", None)]
    pending = [owner.get(name) for owner in owners if type(owner) is dict for name in _USERS_CODE]
    found = set()
    seen = {id(attributes)}  # A callback may refer back to the model.
    while pending:
        value = pending.pop()
        if type(value) is Name:
            found.add(value)
        elif isinstance(value, Instance | dict | list | tuple | set) and id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, Instance):
                pending += [value.maker, value.arguments, value.state]
            else:
                pending += [*value, *value.values()] if isinstance(value, dict) else value
    return found
