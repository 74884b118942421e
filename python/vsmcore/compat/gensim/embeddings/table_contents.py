"""The keys of a `KeyedTable` and their attributes, as the records and arrays of a .vsm file."""

import json
import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import DataError
from vsmcore._ragged import Ragged
from vsmcore.compat.gensim.embeddings.saving import (
    attributes_in,
    restore_attributes,
    scalar_attributes,
)
from vsmcore.compat.gensim.embeddings.table import KeyedTable
from vsmcore.compat.gensim.embeddings.trees import as_objects
from vsmcore.text.keys import Keys, is_integer
from vsmcore.text.tokenizer import Tokenizer

TABLE_RECORD = "gensim.table"

# What each key is, in a table whose keys are not all strings or all integers. A position is an
# integer that `key_to_index` lacks, as a document's number is. A reserved row has no key.
_STRING, _INTEGER, _POSITION, _RESERVED, _FLOAT = range(5)

_NUMBER_TYPES = {np.dtype(code).name for code in "?bBhHiIqQefd"}
_WIDE_TYPES = {"b": np.int64, "i": np.int64, "u": np.int64, "f": np.float64}


def keys_of(table: KeyedTable) -> Keys:
    """In a table with keys of several kinds, numbers become strings."""
    keys = table.index_to_key
    if set(map(type, keys)) != {str} and not all(map(is_integer, keys)):
        keys = [str(key) if isinstance(key, numbers.Real | None) else key for key in keys]
    return Keys.of(keys, Tokenizer())


def contents_of(table: KeyedTable) -> _storage.Contents:
    """All but the vectors."""
    keys = keys_of(table)
    arrays = keys.arrays | {"gensim.locks": np.asarray(table.vectors_lockf, np.float32).ravel()}
    if len(table.key_to_index) < len(table) or keys.in_order != table.index_to_key:
        kinds = [_kind_of(key, table) for key in table.index_to_key]
        arrays["gensim.kinds"] = np.array(kinds, np.uint8)
    table.allocate_vecattrs()
    layouts = {}
    for number, (name, column) in enumerate(table.expandos.items()):
        layouts[name], parts = _packed(name, column)
        arrays |= _storage.under(f"gensim.expandos.{number}.", parts)
    records = {
        "tokenizer": keys.tokenizer,
        TABLE_RECORD: scalar_attributes(table),
        "gensim.expandos": layouts,
    }
    return records, arrays


def restore(table: KeyedTable, stored: _storage.Stored) -> None:
    """Undoes `contents_of`. The table keeps its `vector_size`."""
    attributes = attributes_in(stored, TABLE_RECORD)
    restore_attributes(table, attributes | {"vector_size": table.vector_size})
    table._set_keys(Keys.from_stored(stored).in_order)
    if "gensim.kinds" in stored.arrays:
        _restore_kinds(table, stored)
    if not is_integer(table.next_index) or table.next_index < 0:
        raise stored.damaged("its next free row is out of range")
    table.vectors_lockf = stored.array("gensim.locks", np.float32, None).copy()
    layouts = stored.record("gensim.expandos", dict[str, str])
    for number, (name, layout) in enumerate(layouts.items()):
        part = stored.part(f"gensim.expandos.{number}.")
        table.expandos[name] = _unpacked(part, layout, len(table))


def _kind_of(key: Any, table: KeyedTable) -> int:
    if key is None:
        return _RESERVED
    if isinstance(key, str):
        return _STRING
    if not is_integer(key):
        return _FLOAT
    return _INTEGER if key in table.key_to_index else _POSITION


def _restore_kinds(table: KeyedTable, stored: _storage.Stored) -> None:
    kinds = stored.array("gensim.kinds", np.uint8, len(table)).tolist()
    table.key_to_index = {}
    for row, (key, kind) in enumerate(zip(table.index_to_key, kinds, strict=True)):
        if kind != _STRING:
            try:
                number = float if kind == _FLOAT else int
                table.index_to_key[row] = None if kind == _RESERVED else number(key)
            except ValueError:
                raise stored.damaged("a key is not the number that it should be") from None
        if kind not in (_POSITION, _RESERVED):
            table.key_to_index[table.index_to_key[row]] = row


def _packed(name: str, column: NDArray[Any]) -> tuple[str, _storage.Arrays]:
    """The layout is a type of number, that with "[]" for arrays of integers, or "json"."""
    if column.dtype.name in _NUMBER_TYPES:
        return column.dtype.name, {"values": column.astype(_WIDE_TYPES[column.dtype.kind])}
    values = column.tolist()
    if values and all(isinstance(one, np.ndarray) and one.ndim == 1 for one in values):
        flat = np.concatenate(values)
        if np.can_cast(flat.dtype, np.uint32):
            ragged = Ragged.from_lengths(flat.astype(np.uint32), list(map(len, values)))
            return f"{flat.dtype.name}[]", {"values": ragged.ids, "offsets": ragged.offsets}
    try:
        text = json.dumps(values, default=lambda value: value.tolist(), allow_nan=False)
    except (AttributeError, TypeError, ValueError):
        raise DataError(
            f"the attribute {name!r} cannot be saved: a file holds only what JSON can"
        ) from None
    return "json", {"values": np.frombuffer(text.encode(), np.uint8)}


def _unpacked(part: _storage.Stored, layout: str, n_keys: int) -> NDArray[Any]:
    if layout == "json":
        values = part.json_array("values", list[Any])
        if len(values) == n_keys:
            return np.fromiter(values, object, n_keys)
    elif layout in _NUMBER_TYPES:
        with np.errstate(all="ignore"):
            return part.array("values", _WIDE_TYPES[np.dtype(layout).kind], n_keys).astype(layout)
    elif (name := layout.removesuffix("[]")) in _NUMBER_TYPES:
        flat = part.array("values", np.uint32, None).astype(name)
        ragged = Ragged(flat, part.array("offsets", np.int64, n_keys + 1))
        if ragged.is_valid():
            return as_objects(ragged)
    raise part.damaged("an attribute of its keys is wrong")
