"""The settings of a convolutional network."""

from typing import Literal, NamedTuple

from vsmcore._errors import SettingError
from vsmcore._settings import NUMBERS, setting, with_default
from vsmcore.sentences.settings import ClassifierSettings
from vsmcore.vectors.subword_setting import subwords_setting

Filters = Literal["rows", "full", "none"]

_USUAL_SUBWORDS = (3, 5)


class Shape(NamedTuple):
    """What the settings of these names come to. Saved models rely on how a None is filled in."""

    filters: Filters
    maps: tuple[int, ...]
    top_k: int


class ConvolutionalSettings(ClassifierSettings):
    filters: Filters | None = setting(
        None,
        "The kind of convolution: full is an ordinary one, rows has separate filters for each "
        "embedding dimension, and none sums the words. Default: rows if maps is given, and "
        "else full.",
    )
    widths: tuple[int, ...] = setting(
        (4,), "The filters' width in each layer.", at_least=1, at_most=1000, reader=NUMBERS
    )
    maps: tuple[int, ...] | None = setting(
        None,
        "Number of feature maps in each layer. Default: 128 with full filters, which is "
        "called the standard network, and otherwise 12.",
        at_least=1,
        at_most=65536,
        reader=NUMBERS,
    )
    top_k: int | None = setting(
        None,
        "The k of the last k-max pooling. Default: 1 in the standard network, and else 2.",
        at_least=1,
        at_most=1000,
    )
    folding: bool = setting(
        True,
        "With rows filters, halve the dimension in each layer by adding pairs of dimensions, "
        "as long as it is even.",
    )
    subwords: tuple[int, int] | Literal["auto"] | None = subwords_setting(
        "auto",
        _USUAL_SUBWORDS,
        "The minimum and maximum length of the character n-grams in a word's vector, or 0 for "
        "none. auto is 3,5 in the standard network unless the vectors are frozen, and "
        "otherwise none.",
    )
    input_dropout: float = setting(
        0.0, "The dropout rate on the word vectors.", at_least=0, at_most=0.99
    )
    word_dropout: float | None = with_default(
        ClassifierSettings,
        "word_dropout",
        None,
        "The probability of replacing a word that occurs once by the unknown word, in "
        "training. For other words the odds are divided by the count. Default: 0.5, or 0.9 "
        "with subwords, and less under 1,000 tokens.",
    )
    l2: float | None = with_default(  # type: ignore[assignment]
        ClassifierSettings,
        "l2",
        None,
        "Weight decay: each step shrinks the weights by this fraction times the learning "
        "rate. Default: in the standard network 0.3, and less for a long run; else 0.",
    )

    def _is_standard(self) -> bool:
        """The standard network's defaults were tuned together, and can harm one of another size."""
        return self.maps is None and self.filters in (None, "full")

    def _shape(self) -> Shape:
        if self._is_standard():
            return Shape("full", (128,), self.top_k or 1)
        return Shape(self.filters or "rows", self.maps or (12,), self.top_k or 2)

    def _subword_lengths(self) -> tuple[int, int] | None:
        if self.subwords != "auto":
            return self.subwords
        return _USUAL_SUBWORDS if self._is_standard() and not self.frozen else None

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.optimizer == "lbfgs" and self.filters != "none":
            raise SettingError("k-max pooling makes the loss jump, so lbfgs stalls; use adam")
        if self.optimizer == "lbfgs" and self.input_dropout:
            raise SettingError("lbfgs trains without dropout; leave input_dropout at 0")
        maps = self._shape().maps
        if len(self.widths) != len(maps):
            raise SettingError(
                f"widths is {self.widths} and maps is {maps}; give one for each layer"
            )
