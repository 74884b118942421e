"""The names, arguments and defaults of fastText 0.9.2's module. See docs/migrating.md."""

from vsmcore.compat.fasttext import FastText, util
from vsmcore.compat.fasttext.FastText import (
    BOW,
    EOS,
    EOW,
    _FastText,
    load_model,
    tokenize,
    train_supervised,
    train_unsupervised,
)

__all__ = [
    "BOW",
    "EOS",
    "EOW",
    "FastText",
    "_FastText",
    "load_model",
    "tokenize",
    "train_supervised",
    "train_unsupervised",
    "util",
]
