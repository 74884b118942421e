"""fastText's .bin files, as gensim reads and writes them."""

import contextlib
import itertools
import os
import struct
from dataclasses import fields

import numpy as np

from vsmcore._errors import DataError
from vsmcore.compat.gensim.embeddings import streams
from vsmcore.compat.gensim.embeddings.errors import UnsupportedError
from vsmcore.compat.gensim.embeddings.streams import PathOrFile
from vsmcore.vectors import fasttext
from vsmcore.vectors.fasttext import layout, reading, writing
from vsmcore.vectors.fasttext.layout import Arguments, Dictionary, FastTextFile

# Models from before May 2017 have no magic number, no version, and no quantisation.
_EARLY_HEADER = struct.Struct("<12id")
_EARLY_SIZES = struct.Struct("<3iq")  # Entries, words, labels and tokens.


def read(file: PathOrFile, with_output: bool) -> FastTextFile:
    """A model of word vectors, whose matrices are dense."""
    name = streams.name_of(file)
    with contextlib.closing(streams.read_blocks(file)) as rest:
        head = next(rest, b"")
        source = reading._Source(name, bytearray(head), rest)
        if fasttext.is_unversioned(head):
            model = _early_model_in(source, with_output)
        elif isinstance(file, str | os.PathLike):
            model = fasttext.read(file, itertools.chain([head], rest), with_output=with_output)
        else:
            model = reading._model_in(source, with_output)
    if model.arguments.model == "supervised" or not isinstance(model.input, np.ndarray):
        raise UnsupportedError(f"{name} is a classifier or is quantised; open it with vsmcore.load")
    return model


def _early_model_in(source: reading._Source, with_output: bool) -> FastTextFile:
    names = [field.name for field in fields(Arguments)]
    values = dict(zip(names, source.record(_EARLY_HEADER), strict=True))
    values["loss"] = layout.LOSSES[values["loss"] - 1]
    values["model"] = layout.ARCHITECTURES[values["model"] - 1]
    n_entries, n_words, _, n_tokens = source.record(_EARLY_SIZES)
    spellings, facts = source.entries(n_entries)
    dictionary = Dictionary(
        words=spellings[:n_words],
        word_counts=facts["count"][:n_words].copy(),
        labels=spellings[n_words:],
        label_counts=facts["count"][n_words:].copy(),
        n_tokens=n_tokens,
    )
    inputs = reading._dense_in(source)
    outputs = reading._dense_in(source, with_output)
    model = FastTextFile(Arguments(**values), dictionary, inputs, outputs)
    if fault := model.fault():
        raise source.damaged(fault)
    return model


def write(file: PathOrFile, model: FastTextFile) -> None:
    with streams.writing(file) as stream:
        writing.write_to(stream, model)


def decoded(words: list[str], encoding: str) -> list[str]:
    """Bytes that are not in the encoding become escapes such as \\xe6."""
    return [
        word.encode("utf-8", "surrogateescape").decode(encoding, "backslashreplace")
        for word in words
    ]


def encoded(words: list[str], encoding: str) -> list[str]:
    """As a `Dictionary` holds them."""
    try:
        return [word.encode(encoding).decode("utf-8", "surrogateescape") for word in words]
    except UnicodeError as error:
        raise DataError(f"a word cannot be written as {encoding}: {error}") from None
