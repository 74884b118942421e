"""The settings of word2vec."""

from typing import Any, Literal

from vsmcore._settings import NUMBERS, Settings, setting
from vsmcore.vectors.subwords import MOST_BUCKETS, MOST_CHARACTERS, Hashing


def _lengths(value: Any) -> tuple[int, int] | None:
    if isinstance(value, bool):
        return (3, 6) if value else None
    shortest, longest = NUMBERS[0](value)
    if shortest > longest:
        raise ValueError
    return shortest, longest


class Word2VecSettings(Settings):
    architecture: Literal["skipgram", "cbow"] = setting(
        "skipgram", "Predict a word from each word near it, or from their mean."
    )
    loss: Literal["ns", "hs", "nce", "hs+ns"] = setting(
        "ns",
        "Negative sampling, hierarchical softmax, noise-contrastive estimation, or the first two "
        "together.",
    )
    combine: Literal["mean", "sum"] = setting(
        "mean", "How CBOW makes one vector of the words in a window."
    )
    dim: int = setting(100, "Numbers in each vector.", at_least=1, at_most=1_000_000)
    window: int = setting(
        5, "The most words on each side that are context.", at_least=1, at_most=1_000_000_000
    )
    full_windows: bool = setting(
        False, "Use all of each window. Otherwise nearer words are context more often."
    )
    whole_sequence: bool = setting(
        False, "Make all the rest of a sequence the context, as for baskets, whatever window is."
    )
    negatives: int = setting(
        5, "Noise words for each prediction; hs uses none.", at_least=1, at_most=1000
    )
    noise_exponent: float = setting(
        0.75, "Draw noise by count to this power. Below 0 suits some items.", at_least=-5, at_most=5
    )
    subwords: tuple[int, int] | None = setting(
        None,
        "Build words from their character n-grams of these lengths, such as 3,6.",
        at_least=1,
        at_most=MOST_CHARACTERS,
        reader=(_lengths, "the least and the most characters, such as 3,6"),
    )
    buckets: int = setting(
        2_000_000, "The most vectors that subwords share.", at_least=1, at_most=MOST_BUCKETS
    )
    epochs: int = setting(5, "Passes over the corpus.", at_least=1, at_most=1_000_000_000)
    sample: float | None = setting(
        None,
        "Subsample words that make up more of the text than this; 0 keeps all. "
        "Default: 1e-4, and more for under a million tokens.",
        at_least=0,
        at_most=1,
    )
    learning_rate: float = setting(0.05, "The rate at the start. It decays linearly.", above=0)
    final_learning_rate: float | None = setting(
        None, "The rate at the end. Default: 1e-4 of the first.", at_least=0
    )
    deterministic: bool = setting(
        False, "Give the same bits for any number of threads. It is slower, and on the CPU."
    )
    min_count: int | None = setting(
        None,
        "Leave out words that occur less often. Default: 5, or a corpus's own vocabulary.",
        at_least=1,
    )
    max_vocabulary: int | None = setting(None, "Keep only this many words.", at_least=1)

    @property
    def _hashing(self) -> Hashing | None:
        return Hashing(*self.subwords, self.buckets) if self.subwords else None
