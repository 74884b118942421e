"""The settings of a conditional language model."""

from typing import Literal

from vsmcore._settings import setting
from vsmcore.lm.neural.settings import NetworkSettings
from vsmcore.text.settings import TokenizerSettings


class ConditionalSettings(TokenizerSettings, NetworkSettings):
    encoder: Literal["sum", "convolution", "lstm"] = setting(
        "sum", "How a source sentence is encoded as a vector."
    )
    source_dim: int = setting(
        256, "The dimension of the source's vector.", at_least=1, at_most=65536
    )
    conditioning: Literal["additive", "multiplicative"] = setting(
        "multiplicative",
        "additive adds the source's vector to the network's input and last hidden layer. "
        "multiplicative also gates both with it.",
    )
