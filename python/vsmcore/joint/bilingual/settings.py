"""The settings of a bilingual model."""

from typing import Literal

from vsmcore._settings import setting, with_default
from vsmcore.nn.settings import TrainingSettings
from vsmcore.text.settings import TokenizerSettings


class BilingualSettings(TokenizerSettings, TrainingSettings):
    composition: Literal["add", "bi"] = setting(
        "add", "A sentence is the sum of its words, or of tanh of each two neighbours."
    )
    dim: int = setting(128, "Numbers in each vector.", at_least=1, at_most=65536)
    margin: float = setting(
        16.0, "How much farther a noise sentence must be, in squared distance.", above=0
    )
    negatives: int = setting(50, "Noise sentences for each pair, from its batch.", at_least=1)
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
        TrainingSettings, "batch_size", 128, "Pairs in each step."
    )
    learning_rate: float | None = with_default(
        TrainingSettings, "learning_rate", None, "The rate at the start. Default: 0.3 for adagrad."
    )
    l2: float | None = setting(  # type: ignore[assignment]
        None,
        "Each step shrinks vectors by this share times the rate. "
        "Default: 0.02, and less with over 200 steps an epoch.",
        at_least=0,
    )
