"""A store as the `Predictor` of a language model, and word by word."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.lm.lexicon import END, START, Lexicon
from vsmcore.lm.ngram.stores import Store
from vsmcore.text.characters import SPACE
from vsmcore.text.streams import TokenStream


@dataclass(eq=False)
class NgramPredictor:
    lexicon: Lexicon
    store: Store
    threads: int

    def log_probabilities(self, stream: TokenStream) -> NDArray[np.float64]:
        return self.store.queries.score(stream.tokens, stream.positions, self.threads)

    def cursor(self, prefix: NDArray[np.int32]) -> "_Cursor":
        return _Cursor(
            self, np.concatenate([[self.lexicon.end], prefix, [0]], dtype=np.int32)[None]
        )


class _Cursor:
    def __init__(self, predictor: NgramPredictor, ngrams: NDArray[np.int32]) -> None:
        """A row for each sentence: <s>, its words, and a place for the next."""
        self._predictor, self._ngrams = predictor, ngrams[:, -len(predictor.store.sizes) :]

    def log_probabilities(self) -> NDArray[np.float64]:
        predictor, (count, length) = self._predictor, self._ngrams.shape
        positions = np.tile(np.arange(-1, length - 1, dtype=np.int32), count)
        places = np.arange(1, count + 1) * length - 1
        words = np.arange(len(predictor.lexicon), dtype=np.int32)
        return predictor.store.queries.score_words(
            self._ngrams.ravel(), positions, places, words, predictor.threads
        )

    def extended(self, parents: NDArray[Any], words: NDArray[Any]) -> "_Cursor":
        ngrams = np.column_stack([self._ngrams[parents, :-1], words, words])
        return _Cursor(self._predictor, ngrams.astype(np.int32))


class NgramState:
    """Where a sentence has got to. States that are equal score every continuation alike."""

    __slots__ = ("_context", "_predictor")

    def __init__(self, predictor: NgramPredictor, context: tuple[int, ...]) -> None:
        """Private: use `NgramLM.start`."""
        self._predictor, self._context = predictor, context

    def advance(self, word: str | int) -> tuple[float, "NgramState"]:
        """The log probability of `word` here, and the state after it."""
        predictor = self._predictor
        ngram = (*self._context, predictor.lexicon.id_of(SPACE if word == " " else word))
        score, length = predictor.store.queries.score_last(ngram)
        store = predictor.store
        # Stupid back-off charges for context that it does not know, so that must be kept too.
        useful = min(len(ngram) if store.penalty else length, len(store.sizes) - 1)
        return score, NgramState(predictor, ngram[len(ngram) - useful :])

    def finish(self) -> float:
        """The log probability that the sentence ends here."""
        predictor = self._predictor
        return predictor.store.queries.score_last((*self._context, predictor.lexicon.end))[0]

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, NgramState) and other._predictor.store is self._predictor.store
        return is_alike and other._context == self._context  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash(self._context)

    def __repr__(self) -> str:
        words = map(self._predictor.lexicon.key_of, self._context)
        return f"<NgramState after {[START if word == END else word for word in words]}>"
