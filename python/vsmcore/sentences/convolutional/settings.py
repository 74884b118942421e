"""The settings of a convolutional network."""

from typing import Literal

from vsmcore._errors import SettingError
from vsmcore._settings import NUMBERS, setting
from vsmcore.sentences.settings import ClassifierSettings


class ConvolutionalSettings(ClassifierSettings):
    filters: Literal["rows", "full", "none"] = setting(
        "rows", "A filter sees one row of the word vectors, or all. With none, words are summed."
    )
    widths: tuple[int, ...] = setting(
        (4,), "The filters' width in each layer.", at_least=1, at_most=1000, reader=NUMBERS
    )
    maps: tuple[int, ...] = setting(
        (12,), "Feature maps in each layer.", at_least=1, at_most=65536, reader=NUMBERS
    )
    top_k: int = setting(2, "Values that the last pooling keeps.", at_least=1, at_most=1000)
    folding: bool = setting(True, "Add a map's rows in pairs, while their number is even.")

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.optimizer == "lbfgs" and self.filters != "none":
            raise SettingError("k-max pooling makes the loss jump, so lbfgs stalls; use adam")
        if len(self.widths) != len(self.maps):
            raise SettingError(
                f"widths is {self.widths} and maps is {self.maps}; give one for each layer"
            )
