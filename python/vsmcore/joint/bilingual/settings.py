"""The settings of a bilingual model."""

from typing import Literal

from vsmcore._settings import setting, with_default
from vsmcore.joint.settings import JointLossSettings
from vsmcore.nn.settings import TrainingSettings
from vsmcore.text.settings import TokenizerSettings


class BilingualSettings(JointLossSettings, TokenizerSettings):
    composition: Literal["add", "bi"] = setting(
        "add",
        "How a sentence's vector is composed: the sum of its word vectors (add), or the sum "
        "over adjacent words x and y of tanh(x + y) (bi).",
    )
    dim: int = setting(128, "The dimension of the vectors.", at_least=1, at_most=65536)
    margin: float | None = setting(
        None,
        "For the margin loss: how much farther away a negative sentence must be than the "
        "translation, in squared distance. Default: 16.",
        above=0,
    )
    negatives: int | None = setting(
        None,
        "For the margin loss: the number of negative sentences for each pair. Default: 50.",
        at_least=1,
    )
    pivot: str | None = setting(None, "Train only on pairs that have this language.")
    frozen: str | None = setting(None, "Do not update this language's vectors.")
    min_count: int = setting(1, "Ignore words that occur fewer times than this.", at_least=1)
    max_vocabulary: int | None = setting(
        None, "Keep only this many of the most frequent words of each language.", at_least=1
    )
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
        "Number of pairs in each batch. Default: 512, and fewer for little data; 128 with the "
        "margin loss.",
    )
    learning_rate: float | None = with_default(
        TrainingSettings,
        "learning_rate",
        None,
        "The initial learning rate. Default for adagrad: 0.1, or 0.3 with a margin.",
    )
    l2: float | None = setting(  # type: ignore[assignment]
        None,
        "Weight decay: each step shrinks the vectors by this fraction times the learning "
        "rate. Default: 0. With the margin loss it is 0.02, or less if an epoch has over 200 "
        "steps.",
        at_least=0,
    )

    def _has_margin_settings(self) -> bool:
        return self.margin is not None or self.negatives is not None

    @property
    def _margin_rule(self) -> tuple[int, float]:
        """The number of noise sentences, and the margin."""
        return self.negatives or 50, self.margin or 16.0
