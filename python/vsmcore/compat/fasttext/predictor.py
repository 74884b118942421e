"""A fastText classifier's answers, in fastText's numbering of its labels."""

import functools
import itertools
import os
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import SettingError
from vsmcore._ragged import Ragged
from vsmcore.backend import allowed_cores
from vsmcore.backend.parallel import slices_of
from vsmcore.compat.fasttext.lines import as_bytes, decoded, lines_in, tokens_starting
from vsmcore.compat.fasttext.meter import Meter
from vsmcore.sentences.linear.fasttext_files import fitted_of
from vsmcore.sentences.linear.scoring import NativeText, scoring_errors
from vsmcore.text import Tokenizer
from vsmcore.text.top_labels import TopLabels
from vsmcore.vectors.fasttext import FastTextFile

_SMOOTHING = 1e-5  # fastText adds it to each probability. A tree's scores have it already.
_MOST_TEXTS = 1 << 15  # In one native call, and so for answers.
_MOST_ANSWERS = 1 << 20


class LabelPredictor:
    def __init__(self, file: FastTextFile, name: str = "the model") -> None:
        if file.arguments.model != "supervised":
            raise SettingError("Model needs to be supervised for prediction!")
        self.labels = file.dictionary.labels
        # By what is to be done with bytes that are not UTF-8.
        self.decoded_labels = functools.cache(functools.partial(decoded, self.labels))
        fitted = fitted_of(file, name)
        self._scorer = fitted.scorer
        self._named_top = self._scorer.of_labels.named_top
        self._has_own_tokenizer = fitted.tokenizer != Tokenizer()
        prefix = os.path.commonprefix(self.labels)  # noqa: RUF071 (They are not paths.)
        self._label_tokens = tokens_starting(prefix)
        self._smoothing = 0.0 if file.arguments.loss == "hs" else _SMOOTHING
        self._threads = allowed_cores()

    def top_of_one(
        self, text: str, k: int, threshold: float, errors: str, has_end: bool = True
    ) -> tuple[tuple[str, ...], NDArray[np.float64]]:
        """The labels and their probabilities. A text that has no rows gets none."""
        try:
            native = self._native([text])[0] if self._has_own_tokenizer else text
            names = self.decoded_labels(errors)
            return self._named_top(
                native, self._checked(k), threshold, has_end, names, self._smoothing
            )
        except Exception:
            with scoring_errors():  # Entering it for every text would take longer than scoring.
                raise

    def top(self, texts: Sequence[str | bytes], k: int, threshold: float) -> TopLabels:
        k = self._checked(k)
        top_of_each = self._scorer.of_labels.top_of_each
        with scoring_errors():
            top = TopLabels.concatenate(
                TopLabels.of_matrices(
                    *top_of_each(self._native(texts[run]), k, threshold, self._threads)
                )
                for run in slices_of(len(texts), min(_MOST_TEXTS, _MOST_ANSWERS // k + 1))
            )
        return top._replace(probabilities=top.probabilities + np.float32(self._smoothing))

    def vectors(self, texts: Sequence[str | bytes]) -> NDArray[np.float32]:
        with scoring_errors():
            return self._scorer.of_vectors.vectors(self._native(texts), self._threads)

    def measure(
        self, blocks: Iterable[bytes], k: int, threshold: float, keeps_scores: bool = False
    ) -> Meter:
        """On blocks of labelled lines. Those that have none of the model's labels are left out."""
        meter = Meter(dict(zip(self.labels, itertools.count())), keeps_scores)
        ids = dict(zip(map(as_bytes, self.labels), itertools.count()))
        find_labels = self._label_tokens.findall
        for block in blocks:
            lines = lines_in(block)
            true = [[ids[one] for one in find_labels(line) if one in ids] for line in lines]
            texts = list(itertools.compress(lines, true))
            true_ids = np.fromiter(itertools.chain.from_iterable(true), np.int32)
            targets = Ragged.from_lengths(true_ids, [len(row) for row in true if row])
            meter._add(self.top(texts, k, threshold), targets)
        return meter

    def _native(self, texts: Sequence[str | bytes]) -> Sequence[NativeText]:
        """A tokeniser, which only a model of vsmcore's has, would take labels for words."""
        if not self._has_own_tokenizer:
            return texts
        lines = (as_bytes(text) if isinstance(text, str) else text for text in texts)
        without_labels = (self._label_tokens.sub(b"", line) for line in lines)
        return self._scorer._native_texts([one.decode(errors="replace") for one in without_labels])

    def _checked(self, k: int) -> int:
        if k == -1 or k > len(self.labels):
            return len(self.labels)
        if k < 1:
            raise SettingError("k needs to be 1 or higher, or -1 for all labels")
        return k
