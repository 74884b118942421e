"""Scoring tokens just as they are given, as KenLM's programs do."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._ragged import Ragged
from vsmcore.lm.ngram.kenlm.store import KenlmStore
from vsmcore.lm.ngram.model import NgramLM
from vsmcore.text import Tokenizer
from vsmcore.text.streams import TokenStream


class TokenScores(NamedTuple):
    """The tokens of line i are those from `offsets[i]` to `offsets[i + 1]`."""

    ids: NDArray[np.uint32]  # A binary file's own. In any model, 0 is the unknown word.
    scores: NDArray[np.float32]  # In log10.
    lengths: NDArray[np.int32]  # Of the n-grams that matched.
    offsets: NDArray[np.int64]


class TokenScorer:
    """Splits at ASCII white space, whatever the model's tokeniser. <s> and </s> are tokens too."""

    def __init__(self, model: NgramLM) -> None:
        fitted = model._require_fitted()
        self._store = fitted.store
        self._words = fitted.lexicon.ids_with_markers()
        self._end = fitted.lexicon.end
        # Ours end in </s>, <unk> and <s>. KenLM numbers an ARPA file's words in its order.
        if isinstance(self._store, KenlmStore):
            self._ids = np.append(self._store.file.ids, np.uint32(self._store.file.start_id))
        else:
            self._ids = np.append(np.arange(3, self._end + 3), [2, 0, 1]).astype(np.uint32)

    def score(self, lines: bytes, has_markers: bool = True, threads: int = 1) -> TokenScores:
        """Every line ends in LF. With `has_markers`, it follows <s>, and </s> is added to it."""
        end = self._end
        unknown = end + 1
        start = end + 2
        ids, offsets = self._words.ids_of(lines, Tokenizer()._splitter, start + 1)
        ids[ids > start] = unknown
        if has_markers:
            ids = TokenStream.of(Ragged(ids, offsets), end).tokens
            offsets = offsets + np.arange(len(offsets))
        scores, lengths = self._store.queries.score_tokens(ids, offsets, has_markers, threads)
        return TokenScores(self._ids[ids], scores, lengths, offsets)
