"""The settings of a recursive network."""

from typing import Literal

from vsmcore._errors import SettingError
from vsmcore._settings import setting, with_default
from vsmcore.nn.layers import Activation
from vsmcore.sentences.settings import ClassifierSettings

Pooling = Literal["root", "mean"]


class RecursiveSettings(ClassifierSettings):
    composition: Literal["plain", "untied", "matrix-vector", "tensor"] = setting(
        "plain",
        "How two child vectors are combined: by one matrix (plain), by a matrix for each pair "
        "of syntactic categories (untied), or as in the MV-RNN or the neural tensor network.",
    )
    trees: Literal["parsed", "left", "right", "greedy"] = setting(
        "parsed",
        "The tree of each text: the given parse, left-branching, right-branching, or built "
        "greedily by reconstruction error. With parsed, plain text branches right.",
    )
    pooling: Pooling | None = setting(
        None,
        "Whether a text's vector is that of the root, or the mean over all nodes. Default: "
        "root if trained on parses, and otherwise mean.",
    )
    reconstruction: float = setting(
        0.0,
        "The weight of the autoencoder's reconstruction error in the loss. At 1, no labels "
        "are used.",
        at_least=0,
        at_most=1,
    )
    initialization: Literal["average", "uniform"] = setting(
        "average",
        "The initial composition: close to the average of the two children, or uniformly random.",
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
