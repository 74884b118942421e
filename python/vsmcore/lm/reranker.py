"""Choosing among candidate sentences with an averaged perceptron (Roark et al. 2007)."""

import itertools
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore import _storage
from vsmcore._cpu import extend_hashes
from vsmcore._errors import DataError
from vsmcore._model import Estimator
from vsmcore._settings import setting
from vsmcore.lm.language_model import LanguageModel, Sentence
from vsmcore.lm.mixture import checked_models, contents_of, models_in
from vsmcore.text.reading import as_corpus
from vsmcore.text.settings import TokenizerSettings
from vsmcore.text.streams import TokenStream
from vsmcore.text.tokenizer import Tokenizer

CandidateLists = Iterable[Iterable[Sentence]]
Scores = Iterable[ArrayLike]


@dataclass
class _FittedReranker:
    settings: dict[str, Any]
    tokenizer: Tokenizer  # For the n-gram features. Each language model has its own.
    models: list[LanguageModel]
    ngrams: NDArray[np.int64]  # Their hashes, sorted.
    weights: NDArray[np.float64]  # Of the n-grams, then of the models' scores, then of the user's.


class Reranker(TokenizerSettings, Estimator[_FittedReranker]):
    """Learns to pick the correct sentence from an n-best list, with an averaged perceptron."""

    _kind = "reranker"

    order: int = setting(
        3, "The maximum length of n-gram features, or 0 for none.", at_least=0, at_most=100
    )
    epochs: int = setting(10, "Passes over the lists.", at_least=1)
    seed: int = setting(1, "The random seed for shuffling the lists.", at_least=0)

    def fit(
        self,
        candidates: CandidateLists,
        right: Iterable[int],
        *,
        models: Iterable[LanguageModel] = (),
        scores: Scores | None = None,
    ) -> "Reranker":
        """Trains on lists of `candidates`. `right` has the correct sentence's index in each list.

        The features are a sentence's n-grams, its log probability under each of `models`, and your
        own `scores`. For each list, `scores` has one number or a row of numbers for each sentence.
        """
        import scipy.sparse

        lists = _Candidates(candidates)
        models = checked_models(models)
        tokenizer = self._make_tokenizer()
        answers = lists.rows_of(right)
        owners, hashes = lists.ngrams(self.order, tokenizer)
        ngrams, columns = np.unique(hashes, return_inverse=True)
        numbers = lists.numbers(models, scores)
        # A step is as large as its feature, so scores are put on the scale of the counts.
        spreads = np.sqrt(np.mean((numbers - numbers[lists.starts[lists.owners]]) ** 2, axis=0))
        scales = np.divide(2.0, spreads, out=np.zeros(len(spreads)), where=spreads > 0)
        counts = scipy.sparse.csr_array(
            (np.ones(len(owners)), (owners, columns)), (len(numbers), len(ngrams))
        )
        features = scipy.sparse.hstack([counts, scipy.sparse.csr_array(numbers * scales)], "csr")
        weights = self._perceptron(features, lists.starts, answers)
        weights[len(ngrams) :] *= scales
        is_used = np.append(weights[: len(ngrams)] != 0, np.ones(len(scales), bool))
        self._fitted = _FittedReranker(
            self.get_params(), tokenizer, models, ngrams[is_used[: len(ngrams)]], weights[is_used]
        )
        return self

    def decision_function(
        self, candidates: CandidateLists, *, scores: Scores | None = None
    ) -> list[NDArray[np.float64]]:
        """For each list, the score of each sentence. Higher is better."""
        lists = _Candidates(candidates)
        return np.split(self._totals(lists, scores), lists.starts[1:-1])

    def predict(self, candidates: CandidateLists, *, scores: Scores | None = None) -> list[int]:
        """The index of the best sentence in each list: the first, if several tie."""
        return [
            int(np.argmax(totals)) for totals in self.decision_function(candidates, scores=scores)
        ]

    def score(
        self, candidates: CandidateLists, right: Iterable[int], *, scores: Scores | None = None
    ) -> float:
        """The accuracy. If the correct sentence is one of n that tie, it counts as 1 / n."""
        lists = _Candidates(candidates)
        totals = self._totals(lists, scores)
        firsts = lists.starts[:-1]
        is_top = totals == np.maximum.reduceat(totals, firsts)[lists.owners]
        return float(
            np.mean(is_top[lists.rows_of(right)] / np.add.reduceat(is_top.astype(int), firsts))
        )

    def _contents(self) -> _storage.Contents:
        """The language models are in its file."""
        fitted = self._require_fitted()
        records, arrays = contents_of(fitted.models)
        records |= {"settings": fitted.settings, "own_tokenizer": fitted.tokenizer}
        return records, arrays | {"ngrams": fitted.ngrams, "weights": fitted.weights}

    def _restore(self, stored: _storage.Stored) -> _FittedReranker:
        ngrams = stored.array("ngrams", np.int64, None)
        weights = stored.array("weights", np.float64, None)
        if len(weights) < len(ngrams) + len(models := models_in(stored)):
            raise stored.damaged("it has too few weights")
        if np.any(ngrams[1:] <= ngrams[:-1]):
            raise stored.damaged("its n-grams are not in order")
        tokenizer = Tokenizer()
        if "own_tokenizer" in stored.metadata:
            tokenizer = stored.record("own_tokenizer", Tokenizer)
        return _FittedReranker(self.get_params(), tokenizer, models, ngrams, weights)

    def _summary(self) -> dict[str, object]:
        fitted = self._require_fitted()
        return {"n_ngrams": len(fitted.ngrams), "n_models": len(fitted.models)}

    def _totals(self, lists: "_Candidates", scores: Scores | None) -> NDArray[np.float64]:
        fitted = self._require_fitted()
        ngram_weights, score_weights = np.split(fitted.weights, [len(fitted.ngrams)])
        if (numbers := lists.numbers(fitted.models, scores)).shape[1] != len(score_weights):
            wanted = len(score_weights) - len(fitted.models)
            raise DataError(
                f"scores must have {wanted} numbers for each sentence, as it had in fit"
            )
        owners, hashes = lists.ngrams(fitted.settings["order"], fitted.tokenizer)
        is_known = np.isin(hashes, fitted.ngrams)
        values = ngram_weights[np.searchsorted(fitted.ngrams, hashes[is_known])]
        return np.bincount(owners[is_known], values, len(numbers)) + numbers @ score_weights

    def _perceptron(
        self, features: Any, starts: NDArray[np.integer], answers: NDArray[np.integer]
    ) -> NDArray[np.float64]:
        """The mean weights are the last ones less the mean of each update times its step."""
        offsets = features.indptr
        columns = features.indices
        values = features.data
        owners = np.repeat(np.arange(features.shape[0]), np.diff(offsets))
        weights, weighted_updates = np.zeros((2, features.shape[1]))
        random = np.random.default_rng(self.seed)
        list_order = itertools.chain(
            *(random.permutation(len(answers)) for _ in range(self.epochs))
        )
        for step, number in enumerate(list_order):
            first = starts[number]
            end = starts[number + 1]
            answer = answers[number]
            span = slice(offsets[first], offsets[end])
            totals = np.bincount(
                owners[span] - first, weights[columns[span]] * values[span], end - first
            ).astype(float)
            right_total = totals[answer - first]
            totals[answer - first] = -np.inf
            if totals.max() >= right_total:  # A tie is a mistake, wherever the answer is listed.
                for row, sign in ((answer, 1), (first + np.argmax(totals), -1)):
                    span = slice(offsets[row], offsets[row + 1])
                    weights[columns[span]] += sign * values[span]
                    weighted_updates[columns[span]] += step * sign * values[span]
        return weights - weighted_updates / (self.epochs * len(answers))  # type: ignore[no-any-return]


class _Candidates:
    """All the candidates in one row. List i runs from `starts[i]`."""

    def __init__(self, candidates: CandidateLists) -> None:
        lists: list[list[Any]] = []
        for number, entry in enumerate(candidates, 1):
            if (
                isinstance(entry, str)
                or not isinstance(entry, Iterable)
                or not (sentences := list(entry))
            ):
                raise DataError(
                    f"expected lists of sentences, and list {number} is not one, or is empty"
                )
            lists.append(sentences)
        if not lists:
            raise DataError("there are no lists of candidates")
        self._sentences = list(itertools.chain(*lists))
        self._sizes = list(map(len, lists))
        self.starts = np.cumsum([0, *self._sizes])
        self.owners = np.repeat(np.arange(len(lists)), self._sizes)

    def rows_of(self, right: Iterable[int]) -> NDArray[np.integer]:
        indices = np.array(list(right))
        if indices.shape != (len(self._sizes),) or indices.dtype.kind not in "iu":
            raise DataError(
                f"right must have a whole number for each of the {len(self._sizes):,} lists"
            )
        if len(wrong := np.flatnonzero((indices < 0) | (indices >= self._sizes))):
            raise DataError(
                f"list {wrong[0] + 1} has no place {indices[wrong[0]]}; places start at 0"
            )
        rows: NDArray[np.int64] = self.starts[:-1] + indices.astype(np.int64)
        return rows

    def ngrams(
        self, order: int, tokenizer: Tokenizer
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The sentence and the hash of each n-gram, <s> and </s> included. Files depend on it."""
        corpus = as_corpus(self._sentences, tokenizer)
        words = corpus._all_words
        codes = np.array([zlib.crc32(str(word).encode()) for word in words] + [0], np.uint32)
        stream = TokenStream.of(corpus._text, end=len(words))
        owners = np.cumsum(stream.positions == 0) - 1
        indices = np.arange(len(stream.tokens))
        earlier = np.column_stack([stream.tokens, stream.history(indices, max(order - 1, 0))])
        hashes = np.zeros(len(indices), np.uint64)
        by_order = [np.zeros((2, 0), np.int64)]
        for back in range(order):
            hashes = extend_hashes(hashes, codes[earlier[:, back]])
            by_order.append(
                np.stack([owners, hashes.view(np.int64)])[:, back <= stream.positions + 1]
            )
        return tuple(np.hstack(by_order))

    def numbers(
        self, models: Sequence[LanguageModel], scores: Scores | None
    ) -> NDArray[np.float64]:
        """A row for each sentence."""
        columns = [
            np.zeros((len(self.owners), 0)),
            *(model.score(self._sentences) for model in models),
        ]
        if scores is not None:
            try:
                parts = [np.array(entry, np.float64) for entry in scores]
                if (
                    list(map(len, parts)) != self._sizes
                    or not np.isfinite(joined := np.concatenate(parts)).all()
                ):
                    raise ValueError
            except (TypeError, ValueError):
                raise DataError(
                    "scores must have, for each list, finite numbers for each sentence"
                ) from None
            columns.append(joined.reshape(len(joined), -1))
        return np.column_stack(columns)
