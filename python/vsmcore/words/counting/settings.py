"""The settings of a count model."""

from typing import Literal

from vsmcore._errors import SettingError
from vsmcore._settings import Settings, setting
from vsmcore.backend.memory import BYTES

Weighting = Literal["raw", "pmi", "ppmi", "lmi", "plmi", "tfidf", "dice"]

_TOPIC_MODELS = ("plsa", "lda")


class ContextSettings(Settings):
    """What is counted."""

    context: Literal["window", "document", "dependency", "pattern"] = setting(
        "window", "Nearby words, lines, the arcs of CoNLL-U files, or the words around a slot."
    )
    window: int | None = setting(
        None, "Words on each side. Default: 5, and 1 for a pattern.", at_least=1, at_most=100_000
    )
    window_weights: Literal["flat", "harmonic", "linear"] = setting(
        "harmonic", "A word at distance d counts 1, or 1 / d, or 1 - (d - 1) / window."
    )
    directional: bool = setting(False, "Count a word on the left and on the right separately.")
    lemmas: bool = setting(False, "Take the lemmas of dependency arcs, not the words.")
    sample: float = setting(
        0.0, "Subsample a window's frequent words, as word2vec does.", at_least=0, at_most=1
    )
    min_count: int | None = setting(
        None,
        "Leave out rarer words and contexts. Default: 5, or a corpus's own vocabulary.",
        at_least=1,
    )
    max_vocabulary: int | None = setting(None, "Keep only this many words.", at_least=1)

    @property
    def _window_size(self) -> int:
        return self.window or (1 if self.context == "pattern" else 5)


class CountModelSettings(ContextSettings):
    weighting: Weighting | None = setting(None, "Default: ppmi, and raw for plsa and lda.")
    smoothing: float = setting(
        0.75, "PMI raises contexts' counts to this power.", above=0, at_most=1
    )
    shift: float = setting(1.0, "PMI is lowered by the logarithm of this.", above=0)
    reduction: Literal["none", "select", "random", "svd", "nmf", "plsa", "lda"] = setting(
        "svd", "How to reduce rows to dim. With none and select, the vectors stay sparse."
    )
    dim: int = setting(300, "The most numbers in each vector.", at_least=1, at_most=1 << 30)
    power: float = setting(
        0.5, "With svd, the power of the singular values.", at_least=0, at_most=1
    )
    iterations: int | None = setting(
        None,
        "The reduction's iterations. Default: 3 for svd, 100 for nmf and plsa, 10 for lda.",
        at_least=1,
    )
    memory: int = setting(
        1 << 30,
        "The memory for counting, as in 4G. The rest goes to disk.",
        at_least=1,
        reader=BYTES,
    )

    @property
    def _weighting(self) -> Weighting:
        return self.weighting or ("raw" if self.reduction in _TOPIC_MODELS else "ppmi")

    def _check_settings(self) -> None:
        if self._weighting in ("pmi", "lmi") and self.reduction in ("nmf", *_TOPIC_MODELS):
            raise SettingError(f"{self.reduction} needs weights that are not negative; use ppmi")
        if self.context != "window" and (self.sample or self.directional):
            raise SettingError(f"sample and directional apply to windows, not to a {self.context}")
        if self.lemmas and self.context != "dependency":
            raise SettingError("lemmas apply to dependency contexts")
