"""The settings of a recursive network."""

from typing import Literal

from vsmcore._errors import SettingError
from vsmcore._settings import setting, with_default
from vsmcore.nn.layers import Activation
from vsmcore.sentences.settings import ClassifierSettings

Pooling = Literal["root", "mean"]


class RecursiveSettings(ClassifierSettings):
    composition: Literal["plain", "untied", "matrix-vector", "tensor"] = setting(
        "plain", "How two children make a parent. untied has a matrix for each pair of categories."
    )
    trees: Literal["parsed", "left", "right", "greedy"] = setting(
        "parsed", "Where trees come from. With parsed, a text that has none branches right."
    )
    pooling: Pooling | None = setting(
        None, "A text's vector. Default: its root's if trained on parses, else its nodes' mean."
    )
    reconstruction: float = setting(
        0.0,
        "The autoencoder's share of the loss. At 1, no labels are used.",
        at_least=0,
        at_most=1,
    )
    initialization: Literal["average", "uniform"] = setting(
        "average", "A parent starts near its children's average, or as a random mix."
    )
    activation: Activation = with_default(ClassifierSettings, "activation", "tanh")
    dropout: float = with_default(ClassifierSettings, "dropout", 0.0)

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.trees == "greedy" and not self.reconstruction:
            raise SettingError("greedy trees are the autoencoder's; set reconstruction above 0")
        if self.composition == "untied" and self.trees != "parsed":
            raise SettingError(
                f"untied needs the categories of parsed trees, not {self.trees} ones"
            )
