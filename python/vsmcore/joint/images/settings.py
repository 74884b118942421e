"""The settings of a model of images and text."""

from typing import Literal

from vsmcore._settings import setting, with_default
from vsmcore.joint.settings import JointLossSettings
from vsmcore.nn.settings import TrainingSettings
from vsmcore.text.settings import TokenizerSettings

USUAL_MARGIN = 0.2


class ImageTextSettings(JointLossSettings, TokenizerSettings):
    encoder: Literal["sum", "convolution", "lstm"] = setting(
        "sum", "How a sentence is encoded as a vector."
    )
    dim: int = setting(512, "The dimension of the joint space.", at_least=1, at_most=65536)
    word_dim: int = setting(
        128,
        "The dimension of the word vectors, with the convolution and lstm encoders.",
        at_least=1,
        at_most=65536,
    )
    margin: float | None = setting(
        None,
        "For the margin loss: how far a matching pair's cosine must exceed that of other "
        "pairs. Default: 0.2.",
        above=0,
    )
    scale: float = with_default(JointLossSettings, "scale", 14.0)
    dropout: float | None = setting(
        None,
        "The dropout rate on the word vectors and the image features. Default: 0.3, or 0.15 "
        "with a margin.",
        at_least=0,
        at_most=0.99,
    )
    min_count: int | None = setting(
        None,
        "Treat words that occur fewer times than this as unknown. Default: 1, or 2 with a margin.",
        at_least=1,
    )
    captioner: bool = setting(True, "Also train a model that writes captions.")
    image_encoder: str | None = setting(
        None,
        "The timm model that computes image features, by name or folder. Default for "
        "pictures: timm/resnet18.a1_in1k.",
    )
    lowercase: bool = with_default(TokenizerSettings, "lowercase", True)
    split_punctuation: bool = with_default(TokenizerSettings, "split_punctuation", True)
    epochs: int = with_default(TrainingSettings, "epochs", 8)
    l2: float = with_default(TrainingSettings, "l2", 0.05)
    batch_size: int | None = with_default(
        TrainingSettings, "batch_size", 256, "Number of captions in each batch."
    )

    def _has_margin_settings(self) -> bool:
        return self.margin is not None

    @property
    def _dropout(self) -> float:
        usual = 0.15 if self._uses_margin else 0.3
        return usual if self.dropout is None else self.dropout

    @property
    def _min_count(self) -> int:
        return self.min_count or (2 if self._uses_margin else 1)
