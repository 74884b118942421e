"""A store as the `Predictor` of a language model, and word by word."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import WordScorer, WordState
from vsmcore._errors import SettingError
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
        self.store.expect(len(stream.tokens))
        return self.store.queries.score(stream.tokens, stream.positions, self.threads)

    def cursor(self, prefix: NDArray[np.int32]) -> "_Cursor":
        ngram = np.concatenate([[self.lexicon.end], prefix, [0]], dtype=np.int32)
        return _Cursor(self, ngram[None])


class _Cursor:
    def __init__(self, predictor: NgramPredictor, ngrams: NDArray[np.int32]) -> None:
        """A row for each sentence: <s>, its words, and a place for the next."""
        self._predictor = predictor
        self._ngrams = ngrams[:, -predictor.store.order :]

    def log_probabilities(self) -> NDArray[np.float64]:
        predictor = self._predictor
        count, length = self._ngrams.shape
        positions = np.tile(np.arange(-1, length - 1, dtype=np.int32), count)
        last_places = np.arange(1, count + 1) * length - 1
        words = np.arange(len(predictor.lexicon), dtype=np.int32)
        return predictor.store.queries.score_words(
            self._ngrams.ravel(), positions, last_places, words, predictor.threads
        )

    def extended(self, parents: NDArray[np.integer], words: NDArray[np.integer]) -> "_Cursor":
        ngrams = np.column_stack([self._ngrams[parents, :-1], words, words])
        return _Cursor(self._predictor, ngrams.astype(np.int32))


class NgramState(WordState):
    """The context of a partial sentence, for decoding word by word. It is immutable.

    Equal states give equal scores to every continuation, so a decoder can recombine them.
    """

    __slots__ = ()

    def __new__(cls, predictor: NgramPredictor, context: tuple[int, ...]) -> "NgramState":
        return super().__new__(cls, _word_scorer_of(predictor), bool(context))

    def __init__(self, predictor: NgramPredictor, context: tuple[int, ...]) -> None:
        """Private: use `NgramLM.start`. The context is empty, or is <s>."""

    def __copy__(self) -> "NgramState":
        return self

    def __deepcopy__(self, memo: object) -> "NgramState":
        return self

    def __repr__(self) -> str:
        ids = self._context_ids()
        try:
            words = list(map(cast(Lexicon, self._lexicon()).key_of, ids))
        except SettingError:  # A KenLM binary need not hold its words.
            words = list(ids)
        return f"<NgramState after {[START if word == END else word for word in words]}>"


def _word_scorer_of(predictor: NgramPredictor) -> WordScorer:
    store = predictor.store
    lexicon = predictor.lexicon

    def id_of(word: str | int) -> int:
        return lexicon.id_of(SPACE if word == " " else word)

    if store.word_scorer is None:
        rows = lexicon.keys.rows
        known_ids = rows if isinstance(rows, dict) else {}  # KenLM's words are only hashes.
        if " " in known_ids:  # A space always stands for SPACE.
            known_ids = known_ids | {" ": id_of(" ")}
        store.word_scorer = WordScorer(store.queries.model, known_ids, id_of, lexicon)
    return store.word_scorer
