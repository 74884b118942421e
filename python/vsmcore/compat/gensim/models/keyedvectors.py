"""gensim's KeyedVectors: a table that can be changed, searched through `Vectors`."""

import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError, UnknownKeyError
from vsmcore._files import PathLike
from vsmcore.compat.gensim import scores
from vsmcore.compat.gensim.arguments import require_defaults
from vsmcore.text.keys import Key, Keys, is_integer
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors import Vectors, formats
from vsmcore.vectors.keyed_matrix import KeyedMatrix
from vsmcore.vectors.measures import unit_rows
from vsmcore.vectors.search import MUL_EPSILON, Search

Floats = NDArray[np.float32]


class KeyedVectors:
    """As in gensim, an integer that is not a key is a position.

    After changing `vectors` in place, call `fill_norms(force=True)`.
    """

    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        mapfile_path: None = None,
    ) -> None:
        require_defaults(count=(count, 0), mapfile_path=(mapfile_path, None))
        self.vector_size = vector_size
        self.vectors_lockf = np.ones(1, np.float32)
        self._hold([], np.zeros((0, vector_size), _float_type(dtype)))

    def _hold(
        self, keys: Iterable[Key], matrix: NDArray[Any], counts: NDArray[np.int64] | None = None
    ) -> None:
        self.index_to_key = list(keys)
        self.vectors = matrix
        self._counts = counts
        self.key_to_index = {key: row for row, key in enumerate(self.index_to_key)}
        self._searched: tuple[Any, Search] | None = None

    @classmethod
    def _of(
        cls, keys: Iterable[Key], matrix: NDArray[Any], counts: NDArray[np.int64] | None = None
    ) -> "KeyedVectors":
        vectors = cls(matrix.shape[1])
        vectors._hold(keys, matrix, counts)
        return vectors

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __contains__(self, key: Key) -> bool:
        return self.has_index_for(key)

    def __getitem__(self, key_or_keys: Any) -> Floats:
        if _is_key(key_or_keys):
            return self.get_vector(key_or_keys)
        return self.vectors.take([self.get_index(key) for key in key_or_keys], axis=0)

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        self.add_vectors(keys, weights, replace=True)

    def __repr__(self) -> str:
        return f"KeyedVectors<vector_size={self.vector_size}, {len(self)} keys>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_searched": None}

    def has_index_for(self, key: Key) -> bool:
        return self.get_index(key, -1) >= 0

    def get_index(self, key: Key, default: int | None = None) -> int:
        is_position = is_integer(key) and 0 <= int(key) < len(self)
        if (row := self.key_to_index.get(key, key if is_position else default)) is None:
            raise UnknownKeyError(f"Key {key!r} not present")
        return int(row)

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        vector = self.vectors[self.get_index(key)]
        vector = _unit(vector) if norm else vector
        vector.flags.writeable = False
        return vector  # type: ignore[no-any-return]

    def get_vecattr(self, key: Key, attr: str) -> int:
        """The one attribute is a trained model's "count"."""
        row = self.get_index(key)
        if attr != "count" or self._counts is None or row >= len(self._counts):
            raise UnknownKeyError(f"{key!r} has no {attr!r}; only trained words have a 'count'")
        return int(self._counts[row])

    def get_normed_vectors(self) -> Any:
        return _unit(self.vectors)

    def fill_norms(self, force: bool = False) -> None:
        if force:
            self._searched = None

    def get_mean_vector(
        self,
        keys: Sequence[Any],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        """An array among the keys is used as it is."""
        shares = np.ones(len(keys)) if weights is None else np.asarray(weights, np.float64)
        if len(keys) == 0 or shares.shape != (len(keys),):
            raise DataError("a mean needs some keys, and as many weights if any")
        total = np.zeros(self.vector_size)
        weight = 0.0
        for key, share in zip(keys, shares, strict=True):
            if isinstance(key, np.ndarray) or key in self or not ignore_missing:
                vector = key if isinstance(key, np.ndarray) else self.get_vector(key, pre_normalize)
                total = total + share * vector
                weight += abs(share)
        mean = (total / (weight or 1)).astype(np.float32)
        return _unit(mean) if post_normalize else mean

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        self.add_vectors([key], [vector], replace=True)  # type: ignore[arg-type]
        return self.key_to_index[key]

    def add_vectors(
        self, keys: Any, weights: ArrayLike, extras: None = None, replace: bool = False
    ) -> None:
        """A key that is here already keeps its vector, unless `replace`."""
        require_defaults(extras=(extras, None))
        keys = [keys] if _is_key(keys) else list(keys)
        matrix = np.atleast_2d(weights)
        if matrix.shape != (len(keys), self.vector_size):
            raise DataError(f"{len(keys)} keys need the shape {len(keys), self.vector_size}")
        new = {key: at for at, key in enumerate(keys) if key not in self.key_to_index}
        grown = np.vstack([self.vectors, matrix[list(new.values())].astype(self.vectors.dtype)])
        self._hold([*self.index_to_key, *new], grown, self._counts)
        if replace:
            grown[[self.key_to_index[key] for key in keys]] = matrix

    def similarity(self, w1: Key, w2: Key) -> Any:
        return self.get_vector(w1, norm=True) @ self.get_vector(w2, norm=True)

    def distance(self, w1: Key, w2: Key) -> Any:
        return 1 - self.similarity(w1, w2)

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> Any:
        left = _unit(self.get_mean_vector(ws1, pre_normalize=False))
        right = _unit(self.get_mean_vector(ws2, pre_normalize=False))
        return left @ right

    def doesnt_match(self, words: Iterable[Key]) -> Any:
        if not (known := [word for word in words if word in self]):
            raise DataError("cannot select a word from an empty list")
        cosines = _unit(self[known]) @ self.get_mean_vector(known)
        return min(zip(cosines.tolist(), known, strict=True))[1]

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: None = None,
    ) -> Any:
        """Each term is a key, a vector, or either with a weight. With no `topn`, all cosines."""
        require_defaults(indexer=(indexer, None))
        pairs = _weighted_terms(positive, 1) + _weighted_terms(negative, -1)
        terms = [term for term, _ in pairs]
        mean = self.get_mean_vector(terms, [weight for _, weight in pairs], ignore_missing=False)
        chosen = slice(restrict_vocab) if restrict_vocab else slice(clip_start, clip_end or None)
        rows = range(len(self))[chosen]
        if topn is None or rows.start:
            return self._best(self._cosines(_unit(mean), rows), rows, terms, topn)
        given = self._rows_among(terms)
        found = self._search().near_vectors(mean[None], max(topn, 0) + len(given), rows.stop)
        ranked = zip(found.rows[0].tolist(), found.scores[0].tolist(), strict=True)
        best = [(self.index_to_key[row], score) for row, score in ranked if row not in given]
        return best[: max(topn, 0)]

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        if not (wanted := _terms(positive)):
            raise DataError("cannot compute similarity with no input")
        rows = range(len(self))[: restrict_vocab or None]
        unwanted = _terms(negative)

        def product(terms: list[Any]) -> Any:
            vectors = (self.get_vector(term, True) if _is_key(term) else term for term in terms)
            return np.prod([(1 + self._cosines(vector, rows)) / 2 for vector in vectors], axis=0)

        ratios = product(wanted) / (product(unwanted) + MUL_EPSILON)
        return self._best(ratios, rows, wanted + unwanted, topn)

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: ArrayLike, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.most_similar([np.asarray(vector)], topn=topn, restrict_vocab=restrict_vocab)

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """SciPy's Pearson and Spearman results, and the percentage of pairs with unknown words."""
        evaluator = scores.Evaluator(
            self._by_row(), self.index_to_key[:restrict_vocab], case_insensitive
        )
        return evaluator.word_pairs(pairs, delimiter, encoding, dummy4unknown)

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[dict[str, Any]]]:
        """The accuracy, and each section's `correct` and `incorrect` questions."""
        require_defaults(similarity_function=(similarity_function, "most_similar"))
        evaluator = scores.Evaluator(
            self._by_row(), self.index_to_key[:restrict_vocab], case_insensitive
        )
        return evaluator.analogies(analogies, dummy4unknown)

    def to_vectors(self) -> Vectors:
        """A copy with vsmcore's own interface."""
        return Vectors(self.index_to_key, self.vectors)

    def save(self, fname_or_handle: PathLike) -> None:
        """Writes a .vsm file, whatever its name."""
        records, arrays = formats.contents_of(self._keyed_matrix())
        counts = {} if self._counts is None else {"counts": self._counts}
        _storage.write(fname_or_handle, formats.KIND, records, arrays | counts)

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> "KeyedVectors":
        """With `mmap="r"`, the vectors stay in the file."""
        require_defaults(mmap=(mmap or "r", "r"))
        source = formats.open_file(fname, formats.ReadOptions())
        if not isinstance(source, _storage.Stored):
            raise DataError(f"{fname} is not a .vsm file; use load_word2vec_format")
        held = Vectors._from_stored(source)
        counts = source.array("counts", np.int64, None) if "counts" in source.arrays else None
        return cls._of(held.keys, held.matrix if mmap else held._on_host().copy(), counts)

    def save_word2vec_format(
        self,
        fname: PathLike,
        fvocab: None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        require_defaults(
            fvocab=(fvocab, None),
            total_vec=(total_vec or len(self), len(self)),
            write_header=(write_header or not binary, True),
            append=(append, False),
            sort_attr=(sort_attr, "count"),
        )
        keys = Keys.of([f"{prefix}{key}" for key in self.index_to_key], Tokenizer())
        formats.write(fname, KeyedMatrix(keys, self.vectors), _format_of(binary, write_header))

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike,
        fvocab: None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: formats.DecodingErrors = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool = False,
    ) -> "KeyedVectors":
        require_defaults(fvocab=(fvocab, None), no_header=(no_header and binary, False))
        layout = _format_of(binary, not no_header)
        held = Vectors.load(
            fname, limit=limit, format=layout, encoding=encoding, errors=unicode_errors
        )
        return cls._of(held.keys, held.matrix.astype(_float_type(datatype)))

    def _keyed_matrix(self) -> KeyedMatrix:
        return KeyedMatrix(Keys.of(self.index_to_key, Tokenizer()), self.vectors)

    def _by_row(self) -> Vectors:
        return Vectors._of(Keys.of_integers(np.arange(len(self))), self.vectors.view())

    def _search(self) -> Search:
        if self._searched is None or self._searched[0] is not self.vectors:
            self._searched = self.vectors, self._by_row()._search
        return self._searched[1]

    def _cosines(self, unit: Floats, rows: range) -> Any:
        return self._search().cosines_with(unit, slice(rows.start, rows.stop))

    def _rows_among(self, terms: list[Any]) -> set[int]:
        return {self.get_index(term) for term in terms if _is_key(term)}

    def _best(self, values: Any, rows: range, terms: list[Any], topn: int | None) -> Any:
        if topn is None:
            return values
        given = self._rows_among(terms)
        order = np.argsort(-values, kind="stable")[: max(topn, 0) + len(given)].tolist()
        best = [
            (self.index_to_key[rows[at]], float(values[at]))
            for at in order
            if rows[at] not in given
        ]
        return best[: max(topn, 0)]


def _is_key(term: object) -> bool:
    return isinstance(term, str | numbers.Integral)


def _is_term(term: object) -> bool:
    return _is_key(term) or isinstance(term, np.ndarray)


def _terms(given: Any) -> list[Any]:
    if given is None:
        return []
    return [given] if _is_key(given) or getattr(given, "ndim", 0) == 1 else list(given)


def _weighted_terms(given: Any, sign: int) -> list[tuple[Any, float]]:
    """A term that comes without a weight gets `sign`."""
    return [(term, sign) if _is_term(term) else term for term in _terms(given)]


def _unit(vectors: NDArray[Any]) -> Any:
    return unit_rows(vectors.astype(np.float32, copy=False))


def _format_of(is_binary: bool, has_header: bool) -> formats.Format:
    if is_binary:
        return "binary"
    return "text" if has_header else "glove"


def _float_type(dtype: DTypeLike) -> DTypeLike:
    if np.dtype(dtype) not in (np.float16, np.float32):
        raise SettingError(f"vectors are float32 or float16 in vsmcore, not {np.dtype(dtype)}")
    return dtype
