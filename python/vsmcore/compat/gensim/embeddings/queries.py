"""The part of gensim's KeyedVectors that compares vectors."""

import collections
import math
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore.compat.gensim.embeddings.errors import EmptyListError
from vsmcore.compat.gensim.embeddings.evaluation import Evaluator
from vsmcore.compat.gensim.embeddings.table import Floats, KeyedTable, is_key, unit
from vsmcore.text.keys import Key
from vsmcore.vectors.search import MUL_EPSILON


class Indexer(Protocol):
    """An approximate index, such as gensim's for Annoy."""

    def most_similar(self, vector: Floats, num_neighbors: int) -> list[tuple[Key, float]]: ...


class Queries(KeyedTable):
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
        return unit(mean) if post_normalize else mean

    def similarity(self, w1: Key, w2: Key) -> np.float32:
        return cosine(self.get_vector(w1), self.get_vector(w2))

    def distance(self, w1: Key, w2: Key) -> np.float32:
        return 1 - self.similarity(w1, w2)

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> np.float32:
        if not (len(ws1) and len(ws2)):
            raise EmptyListError("each of the two lists needs at least one key")
        left = self.get_mean_vector(ws1, pre_normalize=False)
        right = self.get_mean_vector(ws2, pre_normalize=False)
        return cosine(left, right)

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> Any:
        return unit(np.asarray(vectors_all)) @ unit(np.asarray(vector_1))

    def distances(self, word_or_vector: Any, other_words: Iterable[Key] = ()) -> Any:
        """Cosine distances to `other_words` or, without any, to every key."""
        vector = self.get_vector(word_or_vector) if is_key(word_or_vector) else word_or_vector
        if others := list(other_words):
            return 1 - self.cosine_similarities(vector, self[others])
        return 1 - self._cosines(unit(np.asarray(vector)), range(len(self)))

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """The keys that are nearer to `key1` than `key2` is."""
        distances = self.distances(key1)
        is_closer = distances < distances[self.get_index(key2)]
        is_closer[self.get_index(key1)] = False
        return [self.index_to_key[row] for row in np.flatnonzero(is_closer).tolist()]

    def words_closer_than(self, word1: Key, word2: Key) -> list[Key]:
        """An older name of `closer_than`."""
        return self.closer_than(word1, word2)

    def rank(self, key1: Key, key2: Key) -> int:
        """The place of `key2` among the neighbours of `key1`, from 1."""
        return len(self.closer_than(key1, key2)) + 1

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        if not len(keys_list):
            raise DataError("cannot select a word from an empty list")
        return max(keys_list, key=lambda key: self.similarity(key1, key))

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """Their cosine, over the sum of the cosines of `wa` with its nearest keys."""
        if not (nearest := self.most_similar([wa], topn=topn)):
            raise DataError("a relative cosine needs at least one neighbour")
        return float(self.similarity(wa, wb) / sum(score for _, score in nearest))

    def rank_by_centrality(
        self, words: Iterable[Key], use_norm: bool = True
    ) -> list[tuple[float, Key]]:
        """Each known word after its product with their mean direction, highest first."""
        if not (known := [word for word in words if word in self]):
            raise DataError("cannot select a word from an empty list")
        vectors = unit(self[known]) if use_norm else self[known].astype(np.float32)
        products = vectors @ unit(vectors.mean(axis=0))
        return sorted(zip(products.tolist(), known, strict=True), reverse=True)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        return self.rank_by_centrality(words)[-1][1]

    def wmdistance(
        self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True
    ) -> float:
        """Word Mover's Distance (Kusner et al. 2015), or infinity if one has no known word."""
        from scipy.spatial.distance import cdist

        left = collections.Counter(word for word in document1 if word in self)
        right = collections.Counter(word for word in document2 if word in self)
        if not (left and right):
            return math.inf
        if left == right:
            return 0.0
        vectors = [[self.get_vector(word, norm) for word in bag] for bag in (left, right)]
        return _least_transport(cdist(*vectors), list(left.values()), list(right.values()))

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Indexer | None = None,
    ) -> Any:
        """Each term is a key, a vector, or either with a weight. With no `topn`, all cosines."""
        pairs = _weighted_terms(positive, 1) + _weighted_terms(negative, -1)
        terms = [term for term, _ in pairs]
        mean = self.get_mean_vector(terms, [weight for _, weight in pairs], ignore_missing=False)
        if indexer is not None and topn is not None:
            return indexer.most_similar(unit(mean), topn)
        chosen = slice(restrict_vocab) if restrict_vocab else slice(clip_start, clip_end or None)
        rows = range(len(self))[chosen]
        if topn is None or rows.start or not rows:
            return self._best(self._cosines(unit(mean), rows), rows, terms, topn)
        n_needed = max(int(topn), 0) + len(self._rows_among(terms))
        found = self._current_cache().search.near_vectors(mean[None], n_needed, rows.stop)
        return self._pairs(found.rows[0].tolist(), found.scores[0].tolist(), terms, topn)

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
            vectors = (self.get_vector(term, True) if is_key(term) else term for term in terms)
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
        evaluator = self._evaluator(restrict_vocab, case_insensitive)
        return evaluator.word_pairs(pairs, delimiter, encoding, dummy4unknown)

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[dict[str, Any]]]:
        """The accuracy, and each section's `correct` and `incorrect` questions.

        As in gensim, `similarity_function` has no effect.
        """
        return self._evaluator(restrict_vocab, case_insensitive).analogies(analogies, dummy4unknown)

    def _evaluator(self, n_keys: int, ignores_case: bool) -> Evaluator:
        self.fill_norms(force=True)
        return Evaluator(self._current_cache().search, self.index_to_key[:n_keys], ignores_case)

    def _cosines(self, direction: Floats, rows: range) -> Any:
        return self._current_cache().search.cosines_with(direction, slice(rows.start, rows.stop))

    def _rows_among(self, terms: list[Any]) -> set[int]:
        return {self.get_index(term) for term in terms if is_key(term) and self.has_index_for(term)}

    def _best(self, values: Any, rows: range, terms: list[Any], topn: int | None) -> Any:
        if topn is None:
            return values
        order = np.argsort(-values, kind="stable")[: max(int(topn), 0) + len(terms)]
        return self._pairs((rows.start + order).tolist(), values[order].tolist(), terms, topn)

    def _pairs(
        self, rows: list[int], scores: list[float], terms: list[Any], topn: int
    ) -> list[tuple[Key, float]]:
        """The first `topn` keys of a ranking with their scores, apart from the query's own."""
        given = self._rows_among(terms)
        ranked = zip(rows, scores, strict=True)
        pairs = [(self.index_to_key[row], score) for row, score in ranked if row not in given]
        return pairs[: max(int(topn), 0)]


def cosine(left: NDArray[Any], right: NDArray[Any]) -> np.float32:
    """Summed in double precision, so that a vector's cosine with itself is exactly 1."""
    left = left.astype(np.float64)
    right = right.astype(np.float64)
    return np.float32(left.dot(right) / (math.sqrt(left.dot(left) * right.dot(right)) or 1))


def _least_transport(costs: NDArray[np.float64], supply: list[int], demand: list[int]) -> float:
    """The earth mover's distance between two histograms, as a linear programme."""
    from scipy import optimize, sparse

    n_sources, n_sinks = costs.shape
    # Each flow counts once towards its source and once towards its sink.
    sources, sinks = np.divmod(np.arange(costs.size), n_sinks)
    rows = np.stack([sources, n_sources + sinks], axis=1).ravel()
    totals = sparse.csc_array((np.ones(len(rows)), rows, np.arange(0, len(rows) + 1, 2)))
    # With a common denominator the masses are integers, and balance exactly.
    masses = np.concatenate([np.multiply(supply, sum(demand)), np.multiply(demand, sum(supply))])
    solution = optimize.linprog(costs.ravel(), A_eq=totals, b_eq=masses)
    return float(solution.fun) / (sum(supply) * sum(demand))


def _terms(given: Any) -> list[Any]:
    if given is None:
        return []
    return [given] if is_key(given) or _is_vector(given) else list(given)


def _is_vector(given: object) -> bool:
    """An array of strings holds keys."""
    return isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype.kind in "iuf"


def _weighted_terms(given: Any, sign: int) -> list[tuple[Any, float]]:
    """A term that comes without a weight gets `sign`."""
    return [(term, sign) if is_key(term) or _is_vector(term) else term for term in _terms(given)]
