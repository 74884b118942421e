"""The settings of a conditional language model."""

from typing import Literal

from vsmcore._settings import setting
from vsmcore.lm.neural.settings import NetworkSettings
from vsmcore.text.settings import TokenizerSettings


class ConditionalSettings(TokenizerSettings, NetworkSettings):
    encoder: Literal["sum", "convolution", "lstm"] = setting(
        "sum", "How a source that is text becomes a vector."
    )
    source_dim: int = setting(256, "Numbers in that vector.", at_least=1, at_most=65536)
    conditioning: Literal["additive", "multiplicative"] = setting(
        "multiplicative", "The source shifts the network's inputs and outputs, or gates them too."
    )
