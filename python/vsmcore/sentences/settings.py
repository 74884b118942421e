"""The settings that all sentence classifiers have."""

from typing import Any, Literal

from vsmcore._settings import by_name, setting, with_default
from vsmcore.nn.layers import Activation
from vsmcore.nn.settings import TrainingSettings
from vsmcore.text.settings import TokenizerSettings


def _class_weights(value: Any) -> Any:
    if isinstance(value, str) and "=" not in value:
        return value
    return {name: float(weight) for name, weight in by_name(value).items()}


class ClassifierSettings(TokenizerSettings, TrainingSettings):
    dim: int | None = setting(
        None,
        "Numbers in each word vector. Default: those of the pretrained vectors, or 48.",
        at_least=1,
        at_most=65536,
    )
    activation: Activation = setting("relu", "The non-linearity.")
    dropout: float = setting(
        0.5, "Share of the sentence's vector to drop.", at_least=0, at_most=0.99
    )
    word_dropout: float | None = setting(
        None,
        "How often a word seen once is trained on as unknown. The odds fall as 1 / count. "
        "Default: 0.5, and less under 1,000 tokens.",
        at_least=0,
        at_most=0.99,
    )
    frozen: bool = setting(False, "Leave the word vectors as they start.")
    subtrees: bool = setting(True, "Also train on each node of a tree that has a class's name.")
    class_weight: dict[str, float] | Literal["balanced"] | None = setting(
        None,
        "balanced, or a weight for some labels, as in spam=5.",
        above=0,
        reader=(_class_weights, "'balanced' or a mapping of labels to weights"),
    )
    held_out: float = setting(
        0.1,
        "Share of the texts to validate on, if there is no validation data.",
        at_least=0,
        at_most=0.5,
    )
    min_count: int = setting(1, "Rarer words are unknown.", at_least=1)
    max_vocabulary: int | None = setting(None, "Keep only this many words.", at_least=1)
    lowercase: bool = with_default(TokenizerSettings, "lowercase", True)
    split_punctuation: bool = with_default(TokenizerSettings, "split_punctuation", True)
    epochs: int = with_default(TrainingSettings, "epochs", 10)
    batch_size: int | None = with_default(
        TrainingSettings,
        "batch_size",
        None,
        "Texts in each step. Default: 32, and fewer for little data.",
    )
    patience: int = with_default(TrainingSettings, "patience", 5)
