"""Words as sums of morphemes (Botha and Blunsom 2014)."""

import collections
import math
import random
from collections.abc import Sequence

import numpy as np

from vsmcore._errors import DataError, import_extra
from vsmcore._ragged import Ragged
from vsmcore.lm.lexicon import Lexicon
from vsmcore.lm.neural.word_files import Segmentation

_UNKNOWN_LETTER_COST = 100


class Morphology:
    """Numbers the learned rows: one for each id of the lexicon, and then one for each morpheme.

    The segmentation may hold words from outside the vocabulary too.
    """

    def __init__(self, lexicon: Lexicon, segmentation: Segmentation) -> None:
        self._normalize = normalize = lexicon.tokenizer._fold
        self.segmentation: Segmentation = {}
        for word, parts in segmentation.items():
            self.segmentation.setdefault(normalize(word), list(map(normalize, parts)))
        self._of_words = [self.segmentation.get(str(key), []) for key in lexicon.vocabulary.keys]
        self._counts = collections.Counter(part for parts in self._of_words for part in parts)
        if not self._counts:
            raise DataError("the morphemes name no word of the vocabulary")
        self._rows = {part: row for row, part in enumerate(self._counts, len(lexicon))}
        self._longest = max(map(len, self._rows))
        self._log_total = math.log(self._counts.total())
        self.n_rows = len(lexicon) + len(self._rows)

    def rows_of_words(self) -> Ragged:
        """Each id's own row, and then those of its morphemes."""
        parts = enumerate([*self._of_words, [], []])
        rows = [[word, *map(self._rows.__getitem__, word_parts)] for word, word_parts in parts]
        flat = np.array([row for word_parts in rows for row in word_parts], np.int32)
        return Ragged.from_lengths(flat, list(map(len, rows)))

    def rows_of_unseen(self, word: str) -> list[int]:
        """The known morphemes that it is listed with, or else those that spell it best."""
        word = self._normalize(word)
        listed = [
            self._rows[part] for part in self.segmentation.get(word, []) if part in self._rows
        ]
        return listed or self._spelling(word)

    def _spelling(self, word: str) -> list[int]:
        """By Viterbi's search under a unigram model of morphemes."""
        best: list[tuple[float, int]] = [(0.0, 0)]  # The cost up to each index, and the last cut.
        for end in range(1, len(word) + 1):
            ways = [(best[-1][0] + _UNKNOWN_LETTER_COST, end - 1)]
            for start in range(max(0, end - self._longest), end):
                if count := self._counts.get(word[start:end]):
                    ways.append((best[start][0] + self._log_total - math.log(count), start))
            best.append(min(ways))
        rows = []
        end = len(word)
        while end:
            start = best[end][1]
            if word[start:end] in self._rows:
                rows.append(self._rows[word[start:end]])
            end = start
        return rows[::-1]


def segment_by_morfessor(words: Sequence[str], seed: int) -> Segmentation:
    """Morfessor Baseline, trained on each word once."""
    morfessor = import_extra("morfessor", "morphology")
    model = morfessor.BaselineModel()
    callers_state = random.getstate()
    shown = morfessor.utils.show_progress_bar
    morfessor.utils.show_progress_bar = False
    random.seed(seed)  # It draws from the global generator.
    try:
        model.load_data([(1, word) for word in words])
        model.train_batch()
    finally:
        random.setstate(callers_state)
        morfessor.utils.show_progress_bar = shown
    return {word: list(model.segment(word)) for word in words}
