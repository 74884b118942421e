"""Scoring tokens just as they are given, as KenLM's programs do."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files, _storage
from vsmcore._files import PathLike
from vsmcore._ragged import Ragged
from vsmcore.lm.ngram import arpa
from vsmcore.lm.ngram.kenlm.layout import is_kenlm
from vsmcore.lm.ngram.kenlm.store import KenlmStore
from vsmcore.lm.ngram.levels import Rows
from vsmcore.lm.ngram.model import NgramLM
from vsmcore.text import Tokenizer
from vsmcore.text.streams import TokenStream


class TokenScores(NamedTuple):
    """The tokens of line i are those from `offsets[i]` to `offsets[i + 1]`."""

    ids: NDArray[np.uint32]  # A binary file's own. In any model, 0 is the unknown word.
    scores: NDArray[np.float32]  # In log10.
    lengths: NDArray[np.int32]  # Of the n-grams that matched.
    offsets: NDArray[np.int64]


def load_as_kenlm(path: PathLike) -> tuple[NgramLM, Rows | None]:
    """The model and, if it is an ARPA file, its ids in the order in which the file lists them.

    Unlike `NgramLM.load`, it keeps the probability of <s>, and gives a missing <unk> KenLM's.
    """
    head = _files.head_of(path)
    if is_kenlm(head) or _storage.is_stored(head) or _files.suffix_of(path) == ".vsm":
        return NgramLM.load(path), None
    source = arpa.read(path, unknown_probability=arpa.KENLM_UNKNOWN_PROBABILITY)
    model = NgramLM._of(source)
    model._require_fitted().store.queries.start_probability = source.start_probability
    return model, source.listed_ids


class TokenScorer:
    """Splits at ASCII white space, whatever the model's tokeniser. <s> and </s> are tokens too."""

    def __init__(self, model: NgramLM, listed_ids: Rows | None = None) -> None:
        fitted = model._require_fitted()
        self._store = fitted.store
        self._words = fitted.lexicon.ids_with_markers()
        self._end = fitted.lexicon.end
        # Ours end in </s>, <unk> and <s>. KenLM numbers an ARPA file's words in its order.
        if isinstance(self._store, KenlmStore):
            self._ids = np.append(self._store.file.ids, np.uint32(self._store.file.start_id))
        elif listed_ids is not None:
            unknown = fitted.lexicon.unknown
            in_order = np.append([unknown], listed_ids[listed_ids != unknown])
            self._ids = np.argsort(in_order).astype(np.uint32)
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
        self._store.expect(len(ids))
        scores, lengths = self._store.queries.score_tokens(ids, offsets, has_markers, threads)
        return TokenScores(self._ids[ids], scores, lengths, offsets)
