"""What a model's `fit`, or a question about many sentences, makes of its argument."""

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from vsmcore import _files
from vsmcore._files import PathLike
from vsmcore.text.corpus import Corpus, encode_iterable
from vsmcore.text.encoding import Encoded
from vsmcore.text.tokenizer import Tokenizer

TrainingData = Corpus | PathLike | Iterable[Any]

_PLAIN = Tokenizer()


def is_saved_corpus(data: object) -> bool:
    return isinstance(data, str | os.PathLike) and _files.suffix_of(data) == ".vsm"


def is_corpus(data: object) -> bool:
    return isinstance(data, Corpus) or is_saved_corpus(data)


def as_corpus(
    data: Any,
    *,
    min_count: int | None,
    min_count_for_text: int,
    max_vocabulary: int | None = None,
    tokenizer: Tokenizer = _PLAIN,
    threads: int | None = None,
    progress: bool | None = None,
) -> Corpus:
    """A string or a Path is a file, and a list holds sentences unless it holds Paths."""
    if is_saved_corpus(data):
        data = Corpus.load(data)
    if isinstance(data, Corpus):
        return data._with_phrases_of(tokenizer)._with_limits(min_count, max_vocabulary)
    data, are_files = looked_at(data)
    options: dict[str, Any] = tokenizer.options
    if isinstance(data, np.ndarray) and data.dtype.kind in "iu":
        corpus = Corpus.from_ids(data)
    elif are_files:
        corpus = Corpus.from_text(data, threads=threads, progress=progress, **options)
    else:
        corpus = Corpus.from_tokens(data, **options)
    corpus = corpus._with_phrases_of(tokenizer)
    return corpus._with_limits(min_count or min_count_for_text, max_vocabulary)


def as_held_out(data: Any, tokenizer: Tokenizer) -> Corpus:
    """Text that a model is tried on, split as its own was."""
    return as_corpus(data, min_count=None, min_count_for_text=1, tokenizer=tokenizer)


def as_encoded(data: Any, tokenizer: Tokenizer) -> Encoded:
    """A corpus, ids or sentences, in which there may be no tokens at all."""
    if is_corpus(data) or (isinstance(data, np.ndarray) and data.dtype.kind in "iu" and data.size):
        return as_held_out(data, tokenizer)._encoded()
    return encode_iterable(data, tokenizer)


def looked_at(data: Any) -> tuple[Any, bool]:
    """The data, whole, and whether it names files."""
    if isinstance(data, Iterator):  # Such as the Paths of folder.glob.
        head = list(itertools.islice(data, 1))
        data = itertools.chain(head, data)
    else:
        head = list(data[:1]) if isinstance(data, list | tuple) else []
    return data, isinstance(data, str | os.PathLike) or any(
        isinstance(one, os.PathLike) for one in head
    )
