"""gensim's KeyedVectors: a table that can be changed, searched through `Vectors`."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore.backend.sparse import is_sparse
from vsmcore.compat.gensim.embeddings import streams, table_contents, vector_files
from vsmcore.compat.gensim.embeddings.queries import Queries
from vsmcore.compat.gensim.embeddings.saving import Saved, mapped_or_copied
from vsmcore.compat.gensim.embeddings.streams import PathOrFile
from vsmcore.compat.gensim.embeddings.table import (
    Floats,
    KeyedTable,
    float_type,
    narrowed,
    with_random_rows,
    with_rows,
)
from vsmcore.compat.gensim.embeddings.vocabulary import NULL_WORD
from vsmcore.text.keys import Key
from vsmcore.vectors import Vectors, formats

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["KeyedVectors"]

REAL = np.float32


class _Removed:
    """An attribute of gensim 3. As in gensim 4, it cannot be read, but some can still be set."""

    def __init__(self, successor: str, sets: str | None = None) -> None:
        self._successor = successor
        self._sets = sets

    def __set_name__(self, _: type, name: str) -> None:
        self._message = f"gensim 4 removed {name} from KeyedVectors; use {self._successor}"

    def __get__(self, owner: object, _: type | None = None) -> "_Removed":
        if owner is None:
            return self
        raise AttributeError(self._message)

    def __set__(self, owner: object, value: object) -> None:
        if self._sets is None:
            raise AttributeError(self._message)
        setattr(owner, self._sets, value)


class KeyedVectors(Queries, Saved):
    """As in gensim, an integer that is not a key is a position.

    After changing `vectors` in place, call `fill_norms(force=True)`.
    """

    _saved_as = "KeyedVectors"
    _class_for_word2vec: ClassVar[type[Saved]]  # Set by word2vec_as_vectors.py, which imports this.

    vocab = _Removed("key_to_index, index_to_key or get_vecattr")
    index2word = _Removed("index_to_key", sets="index_to_key")
    index2entity = _Removed("index_to_key", sets="index_to_key")
    vectors_norm = _Removed("get_normed_vectors()", sets="norms")

    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        mapfile_path: str | None = None,
    ) -> None:
        """`count` reserves rows, which `add_vector` fills."""
        super().__init__(vector_size, count, dtype, mapfile_path)

    def _start_with_defaults(self) -> None:
        KeyedVectors.__init__(self, 0)

    @classmethod
    def _class_for_stored(cls, saved_as: str, file_name: str) -> type[Saved]:
        """The first release opened a `Word2Vec` as its vectors, and programs may rely on that."""
        if saved_as == "Word2Vec" and cls._saved_as == "KeyedVectors":
            return cls._class_for_word2vec if cls is KeyedVectors else cls
        return cls._class_for(saved_as, file_name)

    @classmethod
    def _of(cls, keys: Iterable[Key], matrix: NDArray[Any]) -> "Self":
        """As in gensim, counts that only give the order stand in for the true ones."""
        vectors = cls(matrix.shape[1])
        vectors._set_keys(keys)
        vectors.vectors = matrix
        vectors.next_index = len(vectors)
        vectors.expandos["count"] = np.arange(len(vectors), 0, -1)
        return vectors

    def to_vectors(self) -> Vectors:
        """A copy with vsmcore's own interface. If only some keys are integers, they become text."""
        return Vectors(table_contents.keys_of(self).in_order, self.vectors)

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """A table of those keys that have a vector, or with subwords can be given one."""
        known = self if allow_inference else self.key_to_index
        chosen = [key for key in dict.fromkeys(keys) if key in known]
        vectors = KeyedVectors._of(chosen, self[chosen])
        if copy_vecattrs:
            rows = np.array([self.get_index(key, -1) for key in chosen], np.int64)
            self.allocate_vecattrs()
            for name, column in self.expandos.items():
                vectors.allocate_vecattrs([name], [column.dtype])
                vectors.expandos[name][rows >= 0] = column[rows[rows >= 0]]
        return vectors

    def save_word2vec_format(
        self,
        fname: PathOrFile,
        fvocab: PathOrFile | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Keys go in descending order of `sort_attr`, whose values `fvocab` gets."""
        if fvocab is not None and sort_attr not in self.expandos:
            raise SettingError(f"fvocab needs the attribute {sort_attr!r}, which the keys lack")
        rows = self._exported_rows(sort_attr)
        words = vector_files.as_written([self.index_to_key[row] for row in rows.tolist()], prefix)
        if fvocab is not None:
            counts = self.expandos[sort_attr][rows].tolist()
            vector_files.write_counts(fvocab, words, counts, append)
        is_whole = np.array_equal(rows, np.arange(len(self.vectors)))
        matrix = self.vectors if is_whole else self.vectors[rows]
        n_promised = (total_vec or len(rows)) if write_header else None
        vector_files.write_vectors(fname, words, matrix, binary, n_promised, append)

    def _exported_rows(self, sort_attr: str) -> NDArray[np.int64]:
        """Positions first, and then the keys. Reserved rows and the padding word are left out."""
        rows = (
            self._descending_by(sort_attr) if sort_attr in self.expandos else np.arange(len(self))
        )
        if len(self.key_to_index) < len(self):
            keys = self.index_to_key
            positions = [row for row, key in enumerate(keys) if key == row]
            named = [row for row in rows.tolist() if keys[row] not in (None, row)]
            rows = np.array(positions + named, np.int64)
        return np.extract(rows != self.key_to_index.get(NULL_WORD, -1), rows)

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathOrFile,
        fvocab: PathOrFile | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: formats.DecodingErrors = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool = False,
    ) -> "Self":
        """`fvocab` has lines of a word and its count. A word that it lacks gets 0."""
        dtype = float_type(datatype)
        read = vector_files.read_vectors(
            fname, binary, not no_header, encoding, unicode_errors, limit
        )
        vectors = cls._of(read.keys.in_order, read.matrix.astype(dtype))
        if fvocab is not None:
            counts = vector_files.read_counts(fvocab, encoding, unicode_errors)
            vectors.expandos["count"][:] = [counts.get(key, 0) for key in vectors.index_to_key]
        return vectors

    def intersect_word2vec_format(
        self,
        fname: PathOrFile,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: formats.DecodingErrors = "strict",
    ) -> None:
        """Keys that the file has too take its vectors, and `lockf` in `vectors_lockf`."""
        read = vector_files.read_vectors(fname, binary, True, encoding, unicode_errors, None)
        if (dim := read.matrix.shape[1]) != self.vector_size:
            name = streams.name_of(fname)
            raise DataError(f"{name} has vectors of {dim} numbers, not {self.vector_size}")
        rows = self._rows_of_keys(read.keys.in_order)
        self.vectors = self.vectors.copy()
        self.vectors[rows[rows >= 0]] = read.matrix[rows >= 0]
        locks = np.asarray(self.vectors_lockf, np.float32)
        self.vectors_lockf = with_rows(locks, len(self), fill=locks[0] if len(locks) == 1 else 1)
        self.vectors_lockf[rows[rows >= 0]] = lockf

    def _contents(self) -> tuple[str, _storage.Contents]:
        if self.vectors.shape != (len(self), self.vector_size):
            raise DataError(f"{len(self)} keys need the shape {len(self), self.vector_size}")
        records, arrays = table_contents.contents_of(self)
        arrays["vectors"] = narrowed(self.vectors)
        if self.vectors.dtype == np.float64:
            arrays["gensim.vectors"] = self.vectors
        return formats.KIND, (records, arrays)

    def _restore(self, stored: _storage.Stored, is_mapped: bool) -> None:
        """Any .vsm file that has vectors will do."""
        keyed = formats.vectors_in(stored, None)
        if is_sparse(keyed.matrix):
            raise DataError(f"{stored.name} holds sparse vectors; open it with vsmcore.load")
        matrix = keyed.matrix
        if "gensim.vectors" in stored.arrays:
            matrix = stored.mapped_array("gensim.vectors", np.float64, *matrix.shape)
        KeyedTable.__init__(self, matrix.shape[1])
        self.vectors = mapped_or_copied(matrix, is_mapped)
        if table_contents.TABLE_RECORD in stored.metadata:
            table_contents.restore(self, stored)
            return
        self._set_keys(keyed.keys.in_order)
        if "counts" in stored.arrays:
            self.expandos["count"] = stored.array("counts", np.int64, None).copy()
            self.allocate_vecattrs()


Word2VecKeyedVectors = Doc2VecKeyedVectors = EuclideanKeyedVectors = KeyedVectors

load_word2vec_format = KeyedVectors.load_word2vec_format


def pseudorandom_weak_vector(
    size: int, seed_string: str | None = None, hashfxn: Callable[[str], int] = hash
) -> Floats:
    """Uniform within 0.5 / size of 0. The hash of `seed_string` fixes it."""
    seed = hashfxn(seed_string) % 2**32 if seed_string else None
    return with_random_rows(None, (1, size), seed)[0] / 2  # type: ignore[no-any-return]


def prep_vectors(
    target_shape: Sequence[int],
    prior_vectors: NDArray[Any] | None = None,
    seed: int = 0,
    dtype: DTypeLike = np.float32,
) -> NDArray[Any]:
    """A matrix that starts with `prior_vectors`, and goes on with small random rows."""
    n_rows, dim = target_shape
    return with_random_rows(prior_vectors, (n_rows, dim), seed).astype(dtype, copy=False)
