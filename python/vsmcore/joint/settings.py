"""Settings of the models that learn by matching pairs."""

import abc
from typing import Literal

from vsmcore._errors import SettingError
from vsmcore._settings import setting
from vsmcore.nn.ngrams import Ngrams
from vsmcore.nn.settings import TrainingSettings
from vsmcore.text import Vocabulary
from vsmcore.vectors.subword_setting import subwords_setting
from vsmcore.vectors.subwords import MOST_BUCKETS, Hashing

_USUAL_SUBWORDS = (3, 4)
_BATCH_SIZE = 512
_SMALLEST_BATCH = 32
_FEWEST_BATCHES = 20


class MatchingSettings(TrainingSettings):
    scale: float = setting(
        10.0,
        "The inverse temperature of the loss: cosines are multiplied by this before the softmax.",
        above=0,
        at_most=40,
    )
    subwords: tuple[int, int] | Literal["auto"] | None = subwords_setting(
        "auto",
        _USUAL_SUBWORDS,
        "The minimum and maximum length of character n-grams, or 0 for none. auto is 3,4 if the "
        "tokens are whole words.",
    )
    max_subwords: int = setting(
        100_000, "Keep only this many of the most frequent character n-grams.", at_least=1
    )

    def _softmax_batch_size(self, n_pairs: int) -> int:
        return self.batch_size or min(max(n_pairs // _FEWEST_BATCHES, _SMALLEST_BATCH), _BATCH_SIZE)

    def _usual_subwords(self) -> tuple[int, int] | None:
        return _USUAL_SUBWORDS

    def _ngrams_for(self, words: Vocabulary, n_shared: int = 0) -> Ngrams | None:
        are_words = not (words._keys.are_integers or words.tokenizer._is_subword)
        lengths = self.subwords
        if lengths == "auto":
            lengths = self._usual_subwords() if are_words else None
        if lengths is None:
            return None
        if not are_words:
            raise SettingError("subwords need whole words, not integers or a tokeniser's pieces")
        hashing = Hashing(*lengths, MOST_BUCKETS)
        return Ngrams.most_frequent(words, hashing, self.max_subwords, n_shared)


class JointLossSettings(MatchingSettings, abc.ABC):
    """For a model whose paper has a margin loss."""

    loss: Literal["softmax", "margin"] | None = setting(
        None,
        "softmax is a contrastive loss with in-batch negatives. margin is the original "
        "paper's hinge loss, which uses no subwords unless you set them. Default: softmax, or "
        "margin if one of that loss's settings is given.",
    )

    @abc.abstractmethod
    def _has_margin_settings(self) -> bool:
        """Whether a setting is given that only the margin loss uses."""

    @property
    def _uses_margin(self) -> bool:
        return self.loss == "margin" or self._has_margin_settings()

    def _usual_subwords(self) -> tuple[int, int] | None:
        return None if self._uses_margin else super()._usual_subwords()

    def _check_settings(self) -> None:
        if self.loss == "softmax" and self._has_margin_settings():
            raise SettingError("the softmax has no margin and draws no noise; leave those unset")
        super()._check_settings()
