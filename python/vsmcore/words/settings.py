"""The settings of word2vec."""

from typing import Literal

from vsmcore._settings import Settings, setting


class Word2VecSettings(Settings):
    architecture: Literal["skipgram", "cbow"] = setting(
        "skipgram", "Predict a word from each word near it, or from their mean."
    )
    loss: Literal["ns", "hs", "nce"] = setting(
        "ns", "Negative sampling, hierarchical softmax or noise-contrastive estimation."
    )
    dim: int = setting(100, "Numbers in each vector.", at_least=1, at_most=1_000_000)
    window: int = setting(
        5, "The most words on each side that are context.", at_least=1, at_most=1_000_000_000
    )
    negatives: int = setting(
        5, "Noise words for each prediction; hs uses none.", at_least=1, at_most=1000
    )
    epochs: int = setting(5, "Passes over the corpus.", at_least=1, at_most=1_000_000_000)
    sample: float | None = setting(
        None,
        "Thin out words that make up more of the text than this; 0 keeps all. "
        "Default: 1e-4, and more for under a million tokens.",
        at_least=0,
        at_most=1,
    )
    learning_rate: float = setting(
        0.05, "The rate at the start. It falls in a line to almost zero.", above=0
    )
    min_count: int | None = setting(
        None,
        "Leave out words that occur less often. Default: 5, or a corpus's own vocabulary.",
        at_least=1,
    )
    max_vocabulary: int | None = setting(None, "Keep only this many words.", at_least=1)
