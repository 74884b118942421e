"""The settings of a bilingual model."""

from typing import Literal

from vsmcore._settings import setting, with_default
from vsmcore.joint.settings import JointLossSettings
from vsmcore.nn.settings import TrainingSettings
from vsmcore.text.settings import TokenizerSettings


class BilingualSettings(JointLossSettings, TokenizerSettings):
    composition: Literal["add", "bi"] = setting(
        "add", "A sentence is the sum of its words, or of tanh of each two neighbours."
    )
    dim: int = setting(128, "Numbers in each vector.", at_least=1, at_most=65536)
    margin: float | None = setting(
        None,
        "For the margin loss: how much farther a noise sentence must be, in squared distance. "
        "Default: 16.",
        above=0,
    )
    negatives: int | None = setting(
        None, "For the margin loss: noise sentences for each pair. Default: 50.", at_least=1
    )
    pivot: str | None = setting(None, "Train only on pairs that have this language.")
    frozen: str | None = setting(None, "Leave this language's vectors as they start.")
    min_count: int = setting(1, "Rarer words are left out.", at_least=1)
    max_vocabulary: int | None = setting(None, "Keep only this many words a language.", at_least=1)
    lowercase: bool = with_default(TokenizerSettings, "lowercase", True)
    split_punctuation: bool = with_default(TokenizerSettings, "split_punctuation", True)
    epochs: int = with_default(TrainingSettings, "epochs", 20)
    optimizer: Literal["adam", "adagrad", "sgd", "lbfgs"] = with_default(
        TrainingSettings, "optimizer", "adagrad"
    )
    batch_size: int | None = with_default(
        TrainingSettings,
        "batch_size",
        None,
        "Pairs in each step. Default: 512, or 128 with a margin.",
    )
    learning_rate: float | None = with_default(
        TrainingSettings,
        "learning_rate",
        None,
        "The rate at the start. Default for adagrad: 0.1, or 0.3 with a margin.",
    )
    l2: float | None = setting(  # type: ignore[assignment]
        None,
        "Each step shrinks vectors by this share times the rate. "
        "Default: 0, or with a margin 0.02 and less with over 200 steps an epoch.",
        at_least=0,
    )

    def _has_margin_settings(self) -> bool:
        return self.margin is not None or self.negatives is not None

    @property
    def _margin_rule(self) -> tuple[int, float]:
        """The number of noise sentences, and the margin."""
        return self.negatives or 50, self.margin or 16.0
