"""A softmax over frequent words and one class for the rest, which an n-gram model shares out."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import allowed_cores
from vsmcore.backend.parallel import slices_of
from vsmcore.lm.generation import Cursor
from vsmcore.lm.language_model import Predictor
from vsmcore.lm.lexicon import Lexicon
from vsmcore.lm.ngram.model import NgramLM
from vsmcore.lm.ngram.prediction import NgramPredictor
from vsmcore.lm.ngram.stores import Store
from vsmcore.text import Corpus
from vsmcore.text.streams import TokenStream

_SCORES_AT_ONCE = 1 << 20
_LEAST_REST = 1e-3  # Below this, 1 less the listed words' sum is too coarse to be the others'.


class ShortList:
    """The softmax's units are the listed words, the end, the unknown word, and then the rest."""

    def __init__(self, lexicon: Lexicon, size: int, ngrams: Store) -> None:
        self.ngrams = NgramPredictor(lexicon, ngrams, allowed_cores())
        self.listed = np.array(
            [*range(min(size, lexicon.end)), lexicon.end, lexicon.unknown], np.int32
        )
        self.others = np.arange(len(self.listed) - 2, lexicon.end, dtype=np.int32)
        self.units = np.full(len(lexicon), len(self.listed), np.int32)
        self.units[self.listed] = np.arange(len(self.listed))

    def log_shares(self, stream: TokenStream) -> NDArray[np.float64]:
        """Of each token within its unit."""
        indices = np.flatnonzero(self.units[stream.tokens] == len(self.listed))
        rest = 1 - self._sums(stream, indices, self.listed)
        rest[rest < _LEAST_REST] = self._sums(stream, indices[rest < _LEAST_REST], self.others)
        shares = np.zeros(len(stream.tokens))
        shares[indices] = self.ngrams.log_probabilities(stream)[indices] - np.log(rest)
        return shares

    def _sums(
        self, stream: TokenStream, indices: NDArray[np.int64], words: NDArray[np.int32]
    ) -> NDArray[np.float64]:
        sums = np.empty(len(indices))
        ngrams = self.ngrams
        for block in slices_of(len(indices), _SCORES_AT_ONCE // (len(words) + 1) + 1):
            scores = ngrams.store.queries.score_words(
                stream.tokens, stream.positions, indices[block], words, ngrams.threads
            )
            sums[block] = np.exp(scores).sum(axis=1)
        return sums


def estimated_ngrams(corpus: Corpus, order: int, threads: int | None) -> Store:
    with warnings.catch_warnings():  # Rare words are <unk> here, which leaves no unigram discounts.
        warnings.filterwarnings("ignore", ".*discounts")
        model = NgramLM(order=order, threads=threads).fit(corpus, progress=False)
    return model._require_fitted().store


class ShortListPredictor:
    def __init__(self, units: Predictor, short_list: ShortList) -> None:
        self._units = units
        self._short_list = short_list
        self.lexicon = units.lexicon

    def log_probabilities(self, stream: TokenStream) -> NDArray[np.float64]:
        return self._units.log_probabilities(stream) + self._short_list.log_shares(stream)

    def cursor(self, prefix: NDArray[np.int32]) -> "_ShortListCursor":
        return _ShortListCursor(
            self._short_list, self._units.cursor(prefix), self._short_list.ngrams.cursor(prefix)
        )


@dataclass
class _ShortListCursor:
    short_list: ShortList
    units: Cursor
    ngrams: Cursor

    def log_probabilities(self) -> NDArray[np.float64]:
        scores = self.units.log_probabilities()[:, self.short_list.units]
        others = self.short_list.others
        rest = self.ngrams.log_probabilities()[:, others]
        scores[:, others] += rest - np.logaddexp.reduce(rest, axis=1, keepdims=True)
        return scores

    def extended(
        self, parents: NDArray[np.integer], words: NDArray[np.integer]
    ) -> "_ShortListCursor":
        units = self.units.extended(parents, words)
        ngrams = self.ngrams.extended(parents, words)
        return _ShortListCursor(self.short_list, units, ngrams)
