"""A linear classifier to and from fastText's .bin and .ftz files."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vsmcore import _files, _storage
from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore.sentences.linear.fitted import FittedLinear
from vsmcore.text import Tokenizer
from vsmcore.text.labels import Classes
from vsmcore.vectors import fasttext

# Follows fastText's own data, if the model has a tokeniser or labels that the format cannot hold.
_TRAILER_START = b"vsmcore\0"


@dataclass
class _Trailer:
    """The records and arrays that a .vsm file would have, as JSON."""

    metadata: dict[str, str]
    arrays: dict[str, bytes]


def write(path: PathLike, fitted: FittedLinear) -> None:
    fasttext.write(path, replace(fitted.model, trailer=_trailer_for(fitted)))
    if fitted.tokenizer != Tokenizer():
        warnings.warn(
            f"fastText splits only at white space, so it must be given text as {fitted.tokenizer} "
            f"leaves it; vsmcore finds that tokeniser in {_files.display_name(path)}",
            stacklevel=3,
        )


def fitted_of(model: fasttext.FastTextFile, name: str) -> FittedLinear:
    """Its settings are those that the file tells of."""
    if model.arguments.model != "supervised":
        raise DataError(f"{name} holds word vectors, not a classifier; use Vectors.load")
    if not model.dictionary.labels:
        raise DataError(f"{name} is a fastText classifier that has no labels")
    names = _label_names(model.dictionary)
    tokenizer = Tokenizer()
    classes = _usual_classes(model)
    if model.trailer.startswith(_TRAILER_START):
        stored = _stored_in(model.trailer.removeprefix(_TRAILER_START), name)
        tokenizer = stored.record("tokenizer", Tokenizer)
        classes = Classes.from_stored(stored)
        if sorted(classes.names) != sorted(names):
            raise stored.damaged("its labels are not its classes")
    elif model.trailer and _TRAILER_START.startswith(model.trailer):
        raise DataError(f"{name} is damaged or cut short")
    numbers = np.array([classes.by_name[label] for label in names], np.int32)
    return FittedLinear(
        _settings_of(model.arguments, tokenizer), model, tokenizer, classes, numbers
    )


def _label_names(dictionary: fasttext.Dictionary) -> list[str]:
    """Without fastText's usual prefix. A file does not say what any other prefix was."""
    if all(label.startswith(fasttext.LABEL_PREFIX) for label in dictionary.labels):
        return [label.removeprefix(fasttext.LABEL_PREFIX) for label in dictionary.labels]
    return dictionary.labels


def _usual_classes(model: fasttext.FastTextFile) -> Classes:
    """A model has several labels a text if it scores each apart, and saw more labels than lines."""
    dictionary = model.dictionary
    is_multilabel = model.arguments.loss in ("ova", "ns")
    if is_multilabel and fasttext.END_OF_LINE in dictionary.words:
        n_lines = dictionary.word_counts[dictionary.words.index(fasttext.END_OF_LINE)]
        is_multilabel = bool(dictionary.label_counts.sum() > n_lines + 1)  # One may have no end.
    return Classes(sorted(_label_names(dictionary)), is_multilabel)


def _settings_of(arguments: fasttext.Arguments, tokenizer: Tokenizer) -> dict[str, Any]:
    hashing = arguments.hashing
    return {
        "word_ngrams": max(arguments.word_ngrams, 1),
        "subwords": (hashing.shortest, hashing.longest) if hashing else None,
        "buckets": arguments.n_buckets or None,
        "dim": arguments.dim,
        "loss": arguments.loss,
        "negatives": max(arguments.negatives, 1),
        "optimizer": "sgd",
        "epochs": max(arguments.epochs, 1),
        "min_count": max(arguments.min_count, 1),
        "tokenizer": None if tokenizer == Tokenizer() else tokenizer,
        "lowercase": tokenizer.lowercase,
        "split_punctuation": tokenizer.mode == "punctuation",
    }


def _trailer_for(fitted: FittedLinear) -> bytes:
    import msgspec

    usual = _usual_classes(fitted.model)
    classes = fitted.classes
    is_usual = (classes.labels, classes.is_multilabel) == (usual.labels, usual.is_multilabel)
    if is_usual and fitted.tokenizer == Tokenizer():
        return b""
    stored = _storage.in_memory("linear", {"tokenizer": fitted.tokenizer}, classes.arrays())
    arrays = {name: array.tobytes() for name, array in stored.all_arrays().items()}
    return _TRAILER_START + msgspec.json.encode(_Trailer(dict(stored.metadata), arrays))


def _stored_in(text: bytes, name: str) -> _storage.Stored:
    import msgspec

    try:
        trailer = msgspec.json.decode(text, type=_Trailer)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        raise DataError(f"{name} is damaged or cut short") from None
    arrays = {key: np.frombuffer(data, np.uint8) for key, data in trailer.arrays.items()}
    return _storage.Stored.of(name, trailer.metadata | {"kind": "linear"}, arrays)
