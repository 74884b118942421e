"""Filling `KeyedVectors` and `FastTextKeyedVectors` from what gensim 4 or 3 saved."""

import types
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, quoted
from vsmcore.backend.memory import require_memory
from vsmcore.compat.gensim.pickles import arrays
from vsmcore.compat.gensim.pickles.pickled import Pickled

_KEY_TYPES = {str, int, float, types.NoneType}  # None marks a row that is only reserved.
_SCALAR_TYPES = {*_KEY_TYPES, bool}
_PATH_TYPES = {"code": np.uint8, "point": np.uint32}


def fill_vectors(table: Any, pickled: Pickled) -> None:
    """`table` is empty. Its `vector_size` is kept only if the file has no keys."""
    if pickled.has("index2doctag"):
        raise DataError(
            f"{pickled.name} is too old: it is a Doc2Vec from before gensim 0.12.3, which gensim 4 "
            "cannot open either"
        )
    if pickled.has("offset2doctag"):
        _fill_old_tags(table, pickled)
    elif pickled.has("key_to_index"):
        _fill_keys(table, pickled)
    else:
        _fill_old_keys(table, pickled)
    table.next_index = pickled.get("next_index", int, len(table))
    if not 0 <= table.next_index <= len(table):
        raise pickled.damaged("its next free row is out of range")
    table.allocate_vecattrs()
    table.vectors_lockf = locks_in(pickled, "vectors_lockf", "doctag_syn0_lockf")
    if pickled.kind == "FastTextKeyedVectors":
        _fill_subwords(table, pickled)
    else:
        table.vectors = _rows(table, pickled, "vectors_docs", "doctag_syn0", "syn0", "vectors")
        table.vector_size = table.vectors.shape[1]


def locks_in(pickled: Pickled, *spellings: str) -> NDArray[np.float32]:
    name = pickled.first(*spellings)
    locks = pickled.array(name, "biuf", None) if pickled.has(name) else np.ones(1)
    with np.errstate(all="ignore"):
        return np.ones(1, np.float32) if np.all(locks == 1) else np.array(locks, np.float32)


def _rows(table: Any, pickled: Pickled, *spellings: str) -> NDArray[Any]:
    """A matrix with a row for each key."""
    if not len(table):
        dim = pickled.get("vector_size", int, table.vector_size)
        if not 0 <= dim < 2**31:
            raise pickled.damaged("its vector_size is out of range")
        return np.zeros((0, dim), np.float32)
    return pickled.array(pickled.first(*spellings), "f", len(table), None)


def _keys_in(pickled: Pickled, name: str) -> list[Any]:
    if arrays.is_array(pickled.attributes.get(name)):
        keys: list[Any] = pickled.array(name, "iuUO", None).tolist()
    else:
        keys = list(pickled.get(name, list | tuple))
    if not _KEY_TYPES.issuperset(map(type, keys)):
        raise DataError(f"{pickled.name} has keys that are neither strings nor numbers")
    return keys


def _fill_keys(table: Any, pickled: Pickled) -> None:
    """A document's number is in `index_to_key`, but not in `key_to_index`."""
    keys = _keys_in(pickled, "index_to_key")
    key_to_index = pickled.get("key_to_index", dict)
    rows = pickled.numbers(key_to_index.values(), np.int64, "key_to_index")
    is_in_range = np.all((rows >= 0) & (rows < len(keys)))
    if not is_in_range or list(map(keys.__getitem__, key_to_index.values())) != list(key_to_index):
        raise pickled.damaged("its key_to_index and index_to_key disagree")
    table.index_to_key = keys
    table.key_to_index = key_to_index
    for name, value in pickled.get("expandos", dict, {}).items():
        column = pickled.array_of(value, "expandos")
        if not isinstance(name, str) or column.ndim != 1:
            raise pickled.damaged("an attribute of its keys is wrong")
        if name in _PATH_TYPES:
            table.expandos[name] = _paths(pickled, column.tolist(), name)
        elif name == "count":
            table.expandos[name] = _counts(pickled, column)
        elif column.dtype != object or _SCALAR_TYPES.issuperset(map(type, column)):
            table.expandos[name] = column
        else:
            message = f"the keys' attribute {quoted(name)} is left out: it holds objects"
            warnings.warn(message, stacklevel=2)


def _counts(pickled: Pickled, column: NDArray[Any]) -> NDArray[Any]:
    if column.dtype.kind not in "iuf" or not np.all((column >= 0) & (column < 2**53)):
        raise pickled.damaged("a word's count is out of range")
    return column


def _paths(pickled: Pickled, values: list[Any], name: str) -> NDArray[np.object_]:
    """A word that is in no tree has 0, None or an empty list for its path."""
    paths = np.empty(len(values), object)
    for row, value in enumerate(values):
        path = pickled.array_of(value, name) if value else np.zeros(0, np.uint8)
        if path.ndim != 1 or path.dtype.kind not in "iu":
            raise pickled.damaged(f"a word's {name} is wrong")
        paths[row] = path.astype(_PATH_TYPES[name], copy=False)
    return paths


def _fill_old_keys(table: Any, pickled: Pickled) -> None:
    """Before gensim 4, each word had an object with its count and its path in the tree."""
    table._set_keys(_keys_in(pickled, pickled.first("index2word", "index2entity")))
    vocab = pickled.get("vocab", dict)
    entries: list[Any] = [getattr(vocab.get(key), "state", None) for key in table.index_to_key]
    if not {dict}.issuperset(map(type, entries)):
        raise pickled.damaged("one of its words is not in its vocab")
    counts = pickled.numbers((entry.get("count") or 0 for entry in entries), np.float64, "vocab")
    table.expandos["count"] = _counts(pickled, counts).astype(np.int64)
    for name in _PATH_TYPES:
        if entries and name in entries[0]:
            table.expandos[name] = _paths(pickled, [entry.get(name) for entry in entries], name)


def _fill_old_tags(table: Any, pickled: Pickled) -> None:
    """Before gensim 4: the documents that are known by their numbers, and then those with names."""
    names = _keys_in(pickled, "offset2doctag")
    matrix = pickled.first("vectors_docs", "doctag_syn0")
    n_numbered = pickled.get("max_rawint", int) + 1
    if n_numbered < 0:
        raise pickled.damaged("its max_rawint is out of range")
    if n_numbered and not pickled.array(matrix, "f", n_numbered + len(names), None).size:
        raise pickled.damaged(f"its {matrix} is empty")
    table.index_to_key = [*range(n_numbered), *names]
    table.key_to_index = {name: row for row, name in enumerate(names, n_numbered)}


def _fill_subwords(table: Any, pickled: Pickled) -> None:
    if not pickled.get("compatible_hash", int, False):
        raise DataError(
            f"{pickled.name} hashes n-grams as gensim did before 3.7, which gensim 4 refuses too; "
            "export its words with save_word2vec_format in gensim 3"
        )
    sizes = [pickled.get(name, int) for name in ("min_n", "max_n", "bucket")]
    if not all(0 <= size < 2**31 for size in sizes):
        raise pickled.damaged("its subwords are out of range")
    table.min_n, table.max_n, table.bucket = sizes
    table.vectors_vocab = _rows(table, pickled, "vectors_vocab")
    dim = table.vector_size = table.vectors_vocab.shape[1]
    if not pickled.has("vectors_ngrams"):  # It has no vocabulary yet.
        table.vectors_ngrams = np.zeros((0, dim), np.float32)
    elif pickled.get("hash2index", dict, {}):
        table.vectors_ngrams = _all_buckets(pickled, table.bucket, dim)
    else:
        table.vectors_ngrams = pickled.array("vectors_ngrams", "f", table.bucket, dim)
    table.vectors_vocab_lockf = locks_in(pickled, "vectors_vocab_lockf")
    table.vectors_ngrams_lockf = locks_in(pickled, "vectors_ngrams_lockf")
    if len(table) and pickled.has("vectors"):
        table.vectors = pickled.array("vectors", "f", len(table), dim)
    else:
        table.adjust_vectors()


def _all_buckets(pickled: Pickled, n_buckets: int, dim: int) -> NDArray[np.float32]:
    """gensim 3.7 kept only the buckets that its words had."""
    kept = pickled.array("vectors_ngrams", "f", None, dim)
    hash2index = pickled.get("hash2index", dict)
    buckets = pickled.numbers(hash2index, np.int64, "hash2index")
    rows = pickled.numbers(hash2index.values(), np.int64, "hash2index")
    if min(buckets.min(), rows.min()) < 0 or buckets.max() >= n_buckets or rows.max() >= len(kept):
        raise pickled.damaged("its hash2index is out of range")
    require_memory(4 * n_buckets * dim, f"{n_buckets:,} buckets", "convert it on a larger machine")
    matrix = np.zeros((n_buckets, dim), np.float32)
    matrix[buckets] = kept[rows]
    return matrix
