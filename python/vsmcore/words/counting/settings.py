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
        "window",
        "What counts as a word's context: nearby words (window), its line (document), its "
        "arcs in CoNLL-U files (dependency), or the words on both sides taken together "
        "(pattern).",
    )
    window: int | None = setting(
        None,
        "Number of context words on each side. Default: 5, and 1 for a pattern.",
        at_least=1,
        at_most=100_000,
    )
    window_weights: Literal["flat", "harmonic", "linear"] = setting(
        "harmonic",
        "The weight of a context word at distance d: 1 (flat), 1 / d (harmonic), or 1 - (d - "
        "1) / window (linear).",
    )
    directional: bool = setting(
        False, "Treat a word on the left and the same word on the right as different contexts."
    )
    lemmas: bool = setting(False, "With dependency contexts, use lemmas in place of words.")
    sample: float = setting(
        0.0,
        "The threshold for subsampling frequent words, as in word2vec; 0 turns it off.",
        at_least=0,
        at_most=1,
    )
    min_count: int | None = setting(
        None,
        "Ignore words and contexts that occur fewer times than this. Default: 5, or a "
        "corpus's own vocabulary.",
        at_least=1,
    )
    max_vocabulary: int | None = setting(
        None, "Keep only this many of the most frequent words.", at_least=1
    )

    @property
    def _window_size(self) -> int:
        return self.window or (1 if self.context == "pattern" else 5)


class CountModelSettings(ContextSettings):
    weighting: Weighting | None = setting(
        None, "How counts are weighted. Default: ppmi, and raw for plsa and lda."
    )
    smoothing: float = setting(
        0.75,
        "Context distribution smoothing: PMI raises the context counts to this power.",
        above=0,
        at_most=1,
    )
    shift: float = setting(
        1.0, "Shifted PMI: subtract the logarithm of this from every PMI.", above=0
    )
    reduction: Literal["none", "select", "random", "svd", "nmf", "plsa", "lda"] = setting(
        "svd", "The dimensionality reduction. With none and select, the vectors stay sparse."
    )
    dim: int = setting(
        300, "The maximum dimension of the vectors after reduction.", at_least=1, at_most=1 << 30
    )
    power: float = setting(
        0.5,
        "With svd, scale each dimension by its singular value to this power.",
        at_least=0,
        at_most=1,
    )
    iterations: int | None = setting(
        None,
        "Number of iterations of the reduction. Default: 3 for svd, 100 for nmf and plsa, 10 "
        "for lda.",
        at_least=1,
    )
    memory: int = setting(
        1 << 30,
        "The memory limit for counting, as in 4G. Counts that do not fit go to temporary files.",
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
