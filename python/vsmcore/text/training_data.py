"""What a model's `fit` makes of its argument."""

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from vsmcore import _files
from vsmcore._files import PathLike
from vsmcore.text.corpus import Corpus

TrainingData = Corpus | PathLike | Iterable[Any]


def is_saved_corpus(data: object) -> bool:
    return isinstance(data, str | os.PathLike) and _files.suffix_of(data) == ".vsm"


def as_corpus(
    data: Any,
    *,
    min_count: int | None,
    min_count_for_text: int,
    max_vocabulary: int | None,
    threads: int | None,
    progress: bool | None,
) -> Corpus:
    """A string or a Path is a file, and a list holds sentences unless it holds Paths."""
    if is_saved_corpus(data):
        data = Corpus.load(data)
    if isinstance(data, Corpus):
        return data._with_limits(min_count, max_vocabulary)
    limits: dict[str, Any] = {
        "min_count": min_count or min_count_for_text,
        "max_vocabulary": max_vocabulary,
    }
    if isinstance(data, Iterator):  # Such as the Paths of folder.glob.
        head = list(itertools.islice(data, 1))
        data = itertools.chain(head, data)
    else:
        head = list(data[:1]) if isinstance(data, list | tuple) else []
    if isinstance(data, str | os.PathLike) or (head and isinstance(head[0], os.PathLike)):
        return Corpus.from_text(data, threads=threads, progress=progress, **limits)
    if isinstance(data, np.ndarray) and data.dtype.kind in "iu":
        return Corpus.from_ids(data, **limits)
    return Corpus.from_tokens(data, **limits)
