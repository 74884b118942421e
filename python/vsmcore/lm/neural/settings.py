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
        "lstm", "The first three see a window of words, and the others are recurrent."
    )
    output: Literal["softmax", "nce", "class", "tree", "short-list"] = setting(
        "class", "The output layer. All but softmax avoid scoring every word in training."
    )
    dim: int = setting(128, "Numbers in each word vector.", at_least=1, at_most=65536)
    hidden: int | None = setting(
        None, "Units in each hidden layer. Default: dim.", at_least=1, at_most=65536
    )
    layers: int = setting(1, "Hidden layers.", at_least=1, at_most=100)
    activation: Activation = setting(
        "tanh", "The non-linearity of hidden layers, except in an LSTM."
    )
    window: int = setting(5, "Words that lbl and feedforward see.", at_least=1, at_most=1000)
    diagonal: bool = setting(False, "Give lbl a diagonal matrix for each position in the window.")
    bptt: int = setting(16, "Steps that a recurrent model's gradient goes back.", at_least=1)
    tied: bool = setting(False, "Use one vector for a word as input and as output.")
    dropout: float = setting(0.2, "Share of each layer's output to drop.", at_least=0, at_most=0.99)
    variational_dropout: bool = setting(
        False, "A recurrent model drops the same units at every step of a sequence."
    )
    weight_dropout: float = setting(
        0.0,
        "Share of the weights from one state to the next to drop.",
        at_least=0,
        at_most=0.99,
    )
    negatives: int = setting(25, "Noise words for each word, with nce.", at_least=1, at_most=10_000)
    n_classes: int | None = setting(
        None, "Word classes. Default: the square root of the vocabulary.", at_least=1, at_most=8192
    )
    clustering: Literal["brown", "frequency"] = setting("brown", "How classes are made.")
    tree: Literal["learned", "trained", "huffman"] = setting(
        "learned",
        "How the tree is made: by clustering words' contexts, by those and a quick NCE model's "
        "vectors, or from counts.",
    )
    short_list: int = setting(2000, "Words in the short list's softmax.", at_least=1)
    ngram_order: int = setting(
        3,
        "The order of the n-gram model for words outside the short list.",
        at_least=1,
        at_most=100,
    )
    direct_order: int | None = setting(
        None,
        "Add direct features of n-grams up to this order. Default: none, and 3 for loglinear.",
        at_least=2,
        at_most=100,
    )
    direct_size: int = setting(
        1 << 24, "Weights that direct features are hashed to.", at_least=1, at_most=1 << 30
    )
    min_count: int | None = setting(
        None,
        "Rarer words are <unk>. Default: 2; 1 if the text has <unk> or under 10,000 tokens; or a "
        "corpus's own vocabulary.",
        at_least=1,
    )
    max_vocabulary: int | None = setting(None, "Keep only this many words.", at_least=1)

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
