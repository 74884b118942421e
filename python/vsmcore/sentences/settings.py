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
        "The dimension of the word vectors. Default: that of the pretrained vectors, or 48.",
        at_least=1,
        at_most=65536,
    )
    activation: Activation = setting("relu", "The activation function.")
    dropout: float = setting(
        0.5, "The dropout rate on the sentence vector.", at_least=0, at_most=0.99
    )
    word_dropout: float | None = setting(
        None,
        "The probability of replacing a word that occurs once by the unknown word, in "
        "training. For other words the odds are divided by the count. Default: 0.5, and less "
        "under 1,000 tokens.",
        at_least=0,
        at_most=0.99,
    )
    frozen: bool = setting(False, "Do not update the word vectors.")
    subtrees: bool = setting(
        True, "With labelled trees, also train on each phrase whose label is one of the classes."
    )
    class_weight: dict[str, float] | Literal["balanced"] | None = setting(
        None,
        "Weights for imbalanced classes: balanced, or a weight for some labels, as in spam=5.",
        above=0,
        reader=(_class_weights, "'balanced' or a mapping of labels to weights"),
    )
    held_out: float = setting(
        0.1,
        "The fraction of the texts to hold out for validation, if no validation data is given.",
        at_least=0,
        at_most=0.5,
    )
    min_count: int = setting(
        1, "Treat words that occur fewer times than this as unknown.", at_least=1
    )
    max_vocabulary: int | None = setting(
        None, "Keep only this many of the most frequent words.", at_least=1
    )
    lowercase: bool = with_default(TokenizerSettings, "lowercase", True)
    split_punctuation: bool = with_default(TokenizerSettings, "split_punctuation", True)
    epochs: int = with_default(TrainingSettings, "epochs", 10)
    batch_size: int | None = with_default(
        TrainingSettings,
        "batch_size",
        None,
        "Number of texts in each batch. Default: 32, and fewer for little data.",
    )
    patience: int = with_default(TrainingSettings, "patience", 5)
