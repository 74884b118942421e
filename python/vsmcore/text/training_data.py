"""What a model's `fit` makes of its argument."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from vsmcore import _files
from vsmcore._errors import SettingError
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
    holds_paths = isinstance(data, list | tuple) and data and isinstance(data[0], os.PathLike)
    if holds_paths or isinstance(data, str | os.PathLike):
        return Corpus.from_text(data, threads=threads, progress=progress, **limits)
    if isinstance(data, np.ndarray) and data.dtype.kind in "iu":
        return Corpus.from_ids(data, **limits)
    if hasattr(data, "columns"):  # Iterating over a data frame gives its column names.
        raise SettingError("fit takes one column of a data frame, such as frame['text']")
    return Corpus.from_tokens(data, **limits)
