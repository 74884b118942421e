"""The module that programs know as `fasttext.FastText`."""

import os
import sys
from typing import Any

from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore.compat.fasttext import arguments, autotuning, training
from vsmcore.compat.fasttext.arguments import Args, loss_name, model_name
from vsmcore.compat.fasttext.core import file_errors_as_value_errors
from vsmcore.compat.fasttext.lines import tokenize
from vsmcore.compat.fasttext.model import _FastText
from vsmcore.compat.fasttext.words import BOW, EOW
from vsmcore.vectors.fasttext import END_OF_LINE

__all__ = [
    "BOW",
    "EOS",
    "EOW",
    "_FastText",
    "eprint",
    "load_model",
    "loss_name",
    "model_name",
    "tokenize",
    "train_supervised",
    "train_unsupervised",
]

EOS = END_OF_LINE


def load_model(path: PathLike) -> _FastText:
    """Opens a .bin or a .ftz file."""
    return _FastText(path)


def train_supervised(*args: object, **kwargs: object) -> _FastText:
    """Trains a classifier on the labelled lines of the file `input`, with fastText's arguments.

    With `autotuneValidationFile`, it searches for the settings that were not given.
    """
    values = arguments.named(arguments.SUPERVISED_NAMES, args, kwargs)
    return _trained(
        arguments.args_from(values, model=model_name.supervised, thread=_usual_threads())
    )


def train_unsupervised(*args: object, **kwargs: object) -> _FastText:
    """Trains word vectors on the file `input`, with fastText's arguments."""
    values = arguments.named(arguments.UNSUPERVISED_NAMES, args, kwargs)
    return _trained(arguments.args_from(values, thread=_usual_threads()))


def eprint(*args: object, **kwargs: Any) -> None:
    """Programs replace this to silence fastText. Nothing here calls it."""
    print(*args, file=sys.stderr, **kwargs)


@file_errors_as_value_errors()
def _trained(args: Args) -> _FastText:
    if not args.input:
        raise SettingError("input must name the file to train on")
    if args.autotuneValidationFile:
        file, args = autotuning.autotune(args)
    elif args.model == model_name.supervised:
        pretrained = training.read_pretrained(args)
        file = training.train_classifier(training.read_examples(args), pretrained, args)
    else:
        file = training.train_word_vectors(args)
    model = _FastText()
    model.f._set(file, args)
    model.set_args(model.f.getArgs())
    return model


def _usual_threads() -> int:
    return max((os.cpu_count() or 1) - 1, 1)
