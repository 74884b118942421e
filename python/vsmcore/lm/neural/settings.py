"""The settings of a neural language model."""

from typing import Literal

from vsmcore._errors import SettingError
from vsmcore._settings import Settings, setting
from vsmcore.nn.layers import Activation

Architecture = Literal[
    "loglinear", "lbl", "feedforward", "rnn", "lstm", "clockwork", "multiplicative"
]

_LOGLINEAR_ORDER = 3


class NetworkSettings(Settings):
    architecture: Architecture = setting(
        "lstm",
        "The network. loglinear, lbl (log-bilinear) and feedforward see a fixed window of "
        "words, and the others are recurrent.",
    )
    output: Literal["softmax", "nce", "class", "tree", "short-list"] = setting(
        "class",
        "The output layer: a full softmax, noise-contrastive estimation, a class-based "
        "softmax, a hierarchical softmax (tree), or a softmax over frequent words only "
        "(short-list).",
    )
    dim: int = setting(128, "The dimension of the word vectors.", at_least=1, at_most=65536)
    hidden: int | None = setting(
        None, "The size of each hidden layer. Default: dim.", at_least=1, at_most=65536
    )
    layers: int = setting(1, "Number of hidden layers.", at_least=1, at_most=100)
    activation: Activation = setting(
        "tanh", "The activation function of hidden layers. An LSTM ignores it."
    )
    window: int = setting(
        5, "Number of previous words that lbl and feedforward use.", at_least=1, at_most=1000
    )
    diagonal: bool = setting(False, "Give lbl a diagonal matrix for each position in the window.")
    bptt: int = setting(
        16, "Number of steps that a recurrent model backpropagates through time.", at_least=1
    )
    tied: bool = setting(False, "Tie the input and output embeddings.")
    dropout: float = setting(
        0.2,
        "The dropout rate on the embeddings and on each layer's output.",
        at_least=0,
        at_most=0.99,
    )
    variational_dropout: bool = setting(
        False, "In a recurrent model, use the same dropout mask at every time step."
    )
    weight_dropout: float = setting(
        0.0,
        "The dropout rate on a recurrent model's hidden-to-hidden weights.",
        at_least=0,
        at_most=0.99,
    )
    negatives: int = setting(
        25,
        "With the nce output, the number of noise words for each token.",
        at_least=1,
        at_most=10_000,
    )
    n_classes: int | None = setting(
        None,
        "With the class output, the number of word classes. Default: the square root of the "
        "vocabulary's size.",
        at_least=1,
        at_most=8192,
    )
    clustering: Literal["brown", "frequency"] = setting(
        "brown",
        "With the class output, how words are grouped: by Brown clustering, or by frequency.",
    )
    tree: Literal["learned", "trained", "huffman"] = setting(
        "learned",
        "With the tree output, how the tree is built: by clustering words by their contexts "
        "(learned), by also using a quickly trained NCE model's vectors (trained), or from "
        "word counts (huffman).",
    )
    short_list: int = setting(
        2000, "With the short-list output, the number of frequent words in the softmax.", at_least=1
    )
    ngram_order: int = setting(
        3,
        "The order of the n-gram model for words outside the short list.",
        at_least=1,
        at_most=100,
    )
    direct_order: int | None = setting(
        None,
        "Add n-gram features up to this order, which feed directly into the output layer. "
        "Default: none, and 3 for loglinear.",
        at_least=2,
        at_most=100,
    )
    direct_size: int = setting(
        1 << 24,
        "The size of the hash table of n-gram features. See direct_order.",
        at_least=1,
        at_most=1 << 30,
    )
    min_count: int | None = setting(
        None,
        "Words that occur fewer times than this become <unk>. Default: 2; 1 if the text has "
        "<unk> or under 10,000 tokens; or a corpus's own vocabulary.",
        at_least=1,
    )
    max_vocabulary: int | None = setting(
        None, "Keep only this many of the most frequent words.", at_least=1
    )

    @property
    def _is_recurrent(self) -> bool:
        return self.architecture not in ("loglinear", "lbl", "feedforward")

    @property
    def _direct_words(self) -> int:
        """How many earlier words the direct features see."""
        if self.direct_order:
            return self.direct_order - 1
        return _LOGLINEAR_ORDER - 1 if self.architecture == "loglinear" else 0

    def _check_settings(self) -> None:
        if self.tied and (
            self.output in ("tree", "short-list") or self.architecture == "loglinear"
        ):
            raise SettingError(
                "tied needs word vectors on both sides; a tree, short list or loglinear lacks some"
            )
        for name in ("variational_dropout", "weight_dropout", "carry_state"):
            if getattr(self, name, False) and not self._is_recurrent:
                raise SettingError(f"{name} needs a recurrent model, not {self.architecture}")
        if self.diagonal and self.architecture != "lbl":
            raise SettingError(f"diagonal applies to lbl, not to {self.architecture}")
        super()._check_settings()
