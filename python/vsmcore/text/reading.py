"""From whatever a user gives as text to a `Corpus`."""

import itertools
import os
from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from vsmcore import _files, _storage
from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore.text.corpus import Corpus
from vsmcore.text.encoding import encode_integers, encode_sentences
from vsmcore.text.file_options import FileOptions
from vsmcore.text.keys import Key
from vsmcore.text.retokenizing import retokenized
from vsmcore.text.tokenizer import Tokenizer

TextData = Corpus | PathLike | Iterable[Any]


class Files(list[PathLike]):
    """Names of files, which a plain list of strings would not be taken for."""


class Source(NamedTuple):
    data: Any
    names_text_files: bool


def as_corpus(
    data: TextData,
    tokenizer: Tokenizer,
    options: FileOptions | None = None,
    *,
    threads: int | None = None,
    progress: bool | None = False,
    known: Container[Key] = (),
) -> Corpus:
    """Files, sentences, an array of ids or a `Corpus`, split by `tokenizer`. It may be empty.

    A string or a Path is a file, and a list holds sentences unless it holds Paths. A word of a
    `Corpus` that is among `known` is not split further.
    """
    options = options or FileOptions()
    data, names_text_files = source_of(data)
    if names_text_files:
        return Corpus._of_files(data, tokenizer, options, threads, progress)
    if is_saved_corpus(data):
        if options.get_params() != FileOptions().get_params():
            raise SettingError(f"{data} is tokenised already, so options for text cannot apply")
        data = Corpus.load(data)
    if isinstance(data, Corpus):
        _storage.verify_array(data.ids)  # Opening its file did not read them.
        return retokenized(data, tokenizer, known)
    if isinstance(data, np.ndarray) and data.dtype.kind in "iu" and data.size:
        return Corpus(*encode_integers(data, None))
    return Corpus(*encode_sentences(data, tokenizer, threads))


def source_of(data: Any) -> Source:
    """An iterator's first item is looked at, and put back."""
    if isinstance(data, str | os.PathLike):
        return Source(data, not is_saved_corpus(data))
    if isinstance(data, Files):
        return source_of(data[0]) if len(data) == 1 else Source(data, True)
    if isinstance(data, Iterator):  # Such as the Paths of folder.glob.
        head = list(itertools.islice(data, 1))
        data = itertools.chain(head, data)
    else:
        head = list(data[:1]) if isinstance(data, list | tuple) else []
    names_files = bool(head) and isinstance(head[0], os.PathLike)
    return source_of(Files(data)) if names_files else Source(data, False)


def is_saved_corpus(data: object) -> bool:
    return isinstance(data, str | os.PathLike) and _files.suffix_of(data) == ".vsm"
