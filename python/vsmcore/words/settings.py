"""The settings of word2vec."""

from typing import Literal

from vsmcore._settings import Settings, setting
from vsmcore.vectors.subword_setting import subwords_setting
from vsmcore.vectors.subwords import MOST_BUCKETS, Hashing


class Word2VecSettings(Settings):
    architecture: Literal["skipgram", "cbow"] = setting(
        "skipgram", "Skip-gram predicts a word from each word near it, and CBOW from their mean."
    )
    loss: Literal["ns", "hs", "nce", "hs+ns"] = setting(
        "ns",
        "Negative sampling, hierarchical softmax, noise-contrastive estimation, or the first two "
        "together.",
    )
    combine: Literal["mean", "sum"] = setting(
        "mean", "How CBOW makes one vector of the words in a window."
    )
    dim: int = setting(100, "The dimension of the vectors.", at_least=1, at_most=1_000_000)
    window: int = setting(
        5, "The largest distance between a word and its context.", at_least=1, at_most=1_000_000_000
    )
    full_windows: bool = setting(
        False, "Always use the whole window, in place of a random part that favours nearer words."
    )
    whole_sequence: bool = setting(
        False, "Use the whole sequence as the context, in place of a window. It suits baskets."
    )
    negatives: int = setting(
        5,
        "The number of negative samples for each prediction. The hs loss uses none.",
        at_least=1,
        at_most=1000,
    )
    noise_exponent: float = setting(
        0.75,
        "Negative samples are drawn in proportion to their counts, raised to this power.",
        at_least=-5,
        at_most=5,
    )
    subwords: tuple[int, int] | None = subwords_setting(
        None, (3, 6), "Build words from their character n-grams of these lengths, such as 3,6."
    )
    buckets: int = setting(
        2_000_000,
        "The number of buckets that character n-grams are hashed into.",
        at_least=1,
        at_most=MOST_BUCKETS,
    )
    epochs: int = setting(5, "Passes over the corpus.", at_least=1, at_most=1_000_000_000)
    sample: float | None = setting(
        None,
        "Subsample words that make up more of the text than this; 0 keeps all. "
        "Default: 1e-4, and more for under a million tokens.",
        at_least=0,
        at_most=1,
    )
    learning_rate: float = setting(0.05, "The initial learning rate. It decays linearly.", above=0)
    final_learning_rate: float | None = setting(
        None, "The learning rate at the end. Default: 1e-4 times the initial one.", at_least=0
    )
    deterministic: bool = setting(
        False, "Give exactly the same result on any number of threads. It is slower, and CPU-only."
    )
    min_count: int | None = setting(
        None,
        "Leave out words that occur less often. Default: 5, or a corpus's own vocabulary.",
        at_least=1,
    )
    max_vocabulary: int | None = setting(
        None, "Keep only this many of the most frequent words.", at_least=1
    )

    @property
    def _hashing(self) -> Hashing | None:
        return Hashing(*self.subwords, self.buckets) if self.subwords else None
