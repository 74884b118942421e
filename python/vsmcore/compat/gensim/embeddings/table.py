"""The part of gensim's KeyedVectors that holds keys, vectors and each key's attributes."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vsmcore._errors import DataError, SettingError, UnknownKeyError
from vsmcore.text.keys import Key, Keys, is_integer
from vsmcore.vectors import Vectors
from vsmcore.vectors.measures import unit_rows
from vsmcore.vectors.search import Search

Floats = NDArray[np.float32]


class KeyedTable:
    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        mapfile_path: str | None = None,
    ) -> None:
        """`count` reserves rows, which `add_vector` fills."""
        self.vector_size = vector_size
        self.index_to_key: list[Any] = [None] * count
        self.key_to_index: dict[Key, int] = {}
        self.next_index = 0
        self.vectors: NDArray[Any] = np.zeros((count, vector_size), float_type(dtype))
        self.vectors_lockf = np.ones(1, np.float32)
        self.expandos: dict[str, NDArray[Any]] = {}
        self.mapfile_path = mapfile_path
        self._cache: _SearchCache | None = None

    def _set_keys(self, keys: Iterable[Key]) -> None:
        self.index_to_key = list(keys)
        self.key_to_index = {key: row for row, key in enumerate(self.index_to_key)}

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __contains__(self, key: Key) -> bool:
        return self.has_index_for(key)

    def __getitem__(self, key_or_keys: Any) -> Floats:
        if is_key(key_or_keys):
            return self.get_vector(key_or_keys)
        return self._vectors_of(key_or_keys)

    def _vectors_of(self, keys: Iterable[Key]) -> Floats:
        return self.vectors.take([self.get_index(key) for key in keys], axis=0)

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        self.add_vectors(keys, weights, replace=True)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cache": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """After `install()`, a program's own `pickle.load` may bring the real gensim's state."""
        vars(self).update({"_cache": None, "vectors_lockf": np.ones(1, np.float32)} | state)

    def _rows_of_keys(self, keys: Iterable[Key]) -> NDArray[np.int64]:
        """-1 for a key that is not here. An integer is not taken as a position."""
        return np.array([self.key_to_index.get(key, -1) for key in keys], np.int64)

    def has_index_for(self, key: Key) -> bool:
        return self.get_index(key, -1) >= 0

    def get_index(self, key: Key, default: int | None = None) -> int:
        if (row := self.key_to_index.get(key)) is not None:
            return row
        if is_integer(key) and 0 <= int(key) < len(self):
            return int(key)
        if default is None:
            raise UnknownKeyError(f"Key {key!r} not present")
        return default

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        vector = self.vectors[self.get_index(key)]
        vector = unit(vector) if norm else vector
        vector.flags.writeable = False
        return vector

    def word_vec(self, *args: Any, **kwargs: Any) -> Floats:
        """An older name of `get_vector`."""
        return self.get_vector(*args, **kwargs)

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Returns the key's row."""
        row = self.next_index
        if key in self.key_to_index or row >= len(self) or self.index_to_key[row] is not None:
            self.add_vectors([key], [vector], replace=True)  # type: ignore[arg-type]
            return self.key_to_index[key]
        self.vectors[row] = self._as_matrix([vector], 1)  # type: ignore[arg-type]
        self.index_to_key[row] = key
        self.key_to_index[key] = row
        self.next_index += 1
        self._cache = None
        return row

    def add_vectors(
        self,
        keys: Any,
        weights: ArrayLike,
        extras: Mapping[str, ArrayLike] | None = None,
        replace: bool = False,
    ) -> None:
        """A key that is here already keeps its vector, unless `replace`.

        `extras` has attributes by their names, each with a value for every key.
        """
        keys = [keys] if is_key(keys) else list(keys)
        matrix = self._as_matrix(weights, len(keys))
        columns = {name: _as_column(values) for name, values in (extras or {}).items()}
        if any(len(column) != len(keys) for column in columns.values()):
            raise DataError(f"each of the extras needs {len(keys)} values, one for each key")
        new = {key: at for at, key in enumerate(keys) if key not in self.key_to_index}
        places = list(new.values())
        self.vectors = np.vstack([self.vectors, matrix[places].astype(self.vectors.dtype)])
        self.key_to_index.update((key, row) for row, key in enumerate(new, len(self)))
        self.index_to_key.extend(new)
        self.allocate_vecattrs()
        self.allocate_vecattrs(list(columns), [column.dtype for column in columns.values()])
        if replace:
            places = list(range(len(keys)))
        rows = [self.key_to_index[keys[at]] for at in places]
        self.vectors[rows] = matrix[places]
        for name, column in columns.items():
            self.expandos[name][rows] = column[places]

    def _as_matrix(self, weights: ArrayLike, n_keys: int) -> NDArray[Any]:
        matrix = np.atleast_2d(weights)
        if matrix.shape != (n_keys, self.vector_size):
            raise DataError(f"{n_keys} keys need the shape {n_keys, self.vector_size}")
        return matrix

    def resize_vectors(self, seed: int | None = 0) -> None:
        """Gives each key that has no row yet a small random vector."""
        self.vectors = with_random_rows(self.vectors, (len(self), self.vector_size), seed)
        self.allocate_vecattrs()

    def allocate_vecattrs(
        self, attrs: Sequence[str] | None = None, types: Sequence[DTypeLike] | None = None
    ) -> None:
        """Gives each of these attributes, or of all, a value for every key. New values are 0."""
        if attrs is None:
            attrs = list(self.expandos)
        if types is None:
            types = [self.expandos[name].dtype for name in attrs]
        for name, kind in zip(attrs, types, strict=True):
            column = self.expandos.get(name, np.zeros(0, _column_type(kind)))
            if len(column) != len(self):
                column = with_rows(column, len(self))
            self.expandos[name] = column

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """An attribute of a key, such as a trained word's "count"."""
        row = self.get_index(key)
        if row >= len(self.expandos.get(attr, ())):
            raise UnknownKeyError(f"{key!r} has no attribute {attr!r}")
        return self.expandos[attr].item(row)

    def set_vecattr(self, key: Key, attr: str, val: object) -> None:
        row = self.get_index(key)
        self.allocate_vecattrs([attr], [type(val)])
        self.expandos[attr][row] = val

    def sort_by_descending_frequency(self) -> None:
        """Reorders the keys by their "count". Ties keep their order."""
        if not len(self):
            return
        order = self._descending_by("count")
        self._set_keys([self.index_to_key[row] for row in order.tolist()])
        self._reorder_rows(order)

    def _descending_by(self, attr: str) -> NDArray[np.int64]:
        if attr not in self.expandos:
            raise UnknownKeyError(f"the keys have no attribute {attr!r}")
        self.allocate_vecattrs()
        return len(self) - 1 - np.argsort(self.expandos[attr][::-1], kind="stable")[::-1]

    def _reorder_rows(self, order: NDArray[np.int64]) -> None:
        self.expandos = {name: column[order] for name, column in self.expandos.items()}
        if len(self.vectors):
            self.vectors = self.vectors[order]
        if len(self.vectors_lockf) == len(order):
            self.vectors_lockf = self.vectors_lockf[order]

    @property
    def norms(self) -> Floats | None:
        """The length of each vector, once `fill_norms` or a search has needed them."""
        is_current = self._cache is not None and self._cache.vectors is self.vectors
        return self._current_cache().norms() if is_current else None

    @norms.setter
    def norms(self, _: object) -> None:
        self._cache = None

    def fill_norms(self, force: bool = False) -> None:
        if force:
            self._cache = None
        self._current_cache()

    def get_normed_vectors(self) -> Floats:
        return unit(self.vectors)

    def unit_normalize_all(self) -> None:
        """Scales every vector to length 1, for good."""
        self.vectors = unit(self.vectors).astype(self.vectors.dtype, copy=False)

    def init_sims(self, replace: bool = False) -> None:
        """Needed only with `replace`, which is `unit_normalize_all`."""
        if replace:
            self.unit_normalize_all()
        self.fill_norms()

    def _current_cache(self) -> "_SearchCache":
        if self._cache is None or self._cache.vectors is not self.vectors:
            self._cache = _SearchCache(self.vectors)
        return self._cache


class _SearchCache:
    """The search and the norms of one matrix, which are kept until that is replaced."""

    def __init__(self, vectors: NDArray[Any]) -> None:
        self.vectors = vectors
        rows = Keys.of_integers(np.arange(len(vectors)))
        self.search: Search = Vectors._of(rows, narrowed(vectors).view())._search
        self._norms: Floats | None = None

    def norms(self) -> Floats:
        if self._norms is None:
            self._norms = np.linalg.norm(_widened(self.vectors), axis=1)
        return self._norms


def is_key(term: object) -> bool:
    return isinstance(term, str | numbers.Real)


def unit(vectors: NDArray[Any]) -> NDArray[Any]:
    return unit_rows(_widened(vectors))


def narrowed(vectors: NDArray[Any]) -> NDArray[Any]:
    """In one of the two types that `Vectors` take."""
    return vectors if vectors.dtype == np.float16 else vectors.astype(np.float32, copy=False)


def _widened(vectors: NDArray[Any]) -> NDArray[Any]:
    return vectors if vectors.dtype == np.float64 else vectors.astype(np.float32, copy=False)


def float_type(dtype: DTypeLike) -> DTypeLike:
    if np.dtype(dtype) not in (np.float16, np.float32, np.float64):
        raise SettingError(f"vectors are float16, float32 or float64, not {np.dtype(dtype)}")
    return dtype


def with_random_rows(
    prior: NDArray[Any] | None, shape: tuple[int, int], seed: int | Sequence[int] | None
) -> NDArray[Any]:
    """A matrix that starts with the rows of `prior`. The rest are uniform within 1 / dim of 0."""
    if prior is not None and prior.shape == shape:
        return prior
    matrix = np.random.default_rng(seed).random(shape, np.float32)
    matrix -= 0.5
    matrix *= 2 / max(shape[1], 1)
    if prior is not None and len(prior):
        matrix[: len(prior), : prior.shape[1]] = prior[: shape[0], : shape[1]]
    return matrix


def with_rows(array: NDArray[Any], n_rows: int, fill: float = 0) -> NDArray[Any]:
    """A copy that is cut or padded to that many rows."""
    more = np.full((max(n_rows - len(array), 0), *array.shape[1:]), fill, array.dtype)
    return np.concatenate([array[:n_rows], more])


def _column_type(kind: DTypeLike) -> np.dtype[Any]:
    """Strings are held as objects, since an array of strings would cut long ones short."""
    return np.dtype(kind) if np.dtype(kind).kind in "biuf" else np.dtype(object)


def _as_column(values: ArrayLike) -> NDArray[Any]:
    column = np.atleast_1d(values)
    return column.astype(_column_type(column.dtype))
