"""The settings of a sentence encoder."""

import os
from typing import Literal

from vsmcore._errors import SettingError
from vsmcore._settings import setting, with_default
from vsmcore.joint.settings import MatchingSettings
from vsmcore.nn.settings import TrainingSettings
from vsmcore.text.normalization import NormalForm
from vsmcore.text.settings import TokenizerSettings
from vsmcore.text.tokenizer import MODES, Tokenizer

USUAL_DIM = 512

_FIXED_BY_PRETRAINED = (
    "dim",
    "subwords",
    "max_subwords",
    "min_count",
    "max_vocabulary",
    "vectors_weight",
    "tokenizer",
    "split_punctuation",
)


class EncoderSettings(MatchingSettings, TokenizerSettings):
    pretrained: str | None = setting(
        None,
        "An encoder to fine-tune: a .vsm file, a static model's folder, or its name on Hugging "
        "Face.",
        reader=(os.fspath, "a path or a name"),
    )
    dim: int | None = setting(
        None,
        "The dimension of the vectors. Default: 512, or that of the word vectors if it is larger.",
        at_least=1,
        at_most=65536,
    )
    vectors_weight: float = setting(
        0.5,
        "The weight of a word's vector relative to its character n-grams. With 0, word "
        "vectors are not used.",
        at_least=0,
        at_most=100,
    )
    min_count: int = setting(
        1,
        "Words that occur fewer times than this are represented only by their n-grams.",
        at_least=1,
    )
    max_vocabulary: int | None = setting(
        100_000, "Keep only this many of the most frequent words.", at_least=1
    )
    lowercase: bool = with_default(TokenizerSettings, "lowercase", True)
    split_punctuation: bool = with_default(TokenizerSettings, "split_punctuation", True)
    epochs: int = with_default(TrainingSettings, "epochs", 5, "Passes over the pairs.")
    optimizer: Literal["adam", "adagrad", "sgd", "lbfgs"] = with_default(
        TrainingSettings, "optimizer", "adagrad"
    )
    batch_size: int | None = with_default(
        TrainingSettings,
        "batch_size",
        None,
        "Number of pairs in each batch. Default: 512, or 128 with scores, and fewer for "
        "little data.",
    )

    learning_rate: float | None = with_default(
        TrainingSettings,
        "learning_rate",
        None,
        "The initial learning rate. Default for adagrad: 0.07, or 0.15 in fine-tuning.",
    )

    def _make_tokenizer(self, normalize: NormalForm | None = None) -> Tokenizer:
        """No-break spaces, ligatures and wide letters should not make two texts differ."""
        is_mode = self.tokenizer is None or self.tokenizer in MODES
        return super()._make_tokenizer(normalize or ("nfkc" if is_mode else None))

    def _check_settings(self) -> None:
        for name in _FIXED_BY_PRETRAINED if self.pretrained else ():
            if getattr(self, name) != self._declared[name].default:
                raise SettingError(f"{name} comes from the pretrained model; leave it unset")
        super()._check_settings()
