"""A test's name, and the options for reading files that apply to its task."""

import os
import warnings
from collections.abc import Collection
from typing import Any

from vsmcore.text import Corpus, read_labelled
from vsmcore.text.file_options import FileOptions
from vsmcore.text.labelled import LabelledOptions
from vsmcore.text.labels import labelled_data


def name_of(data: object) -> str:
    return os.path.basename(data) if isinstance(data, str | os.PathLike) else "texts"


def labelled_texts(data: Any, reading: LabelledOptions) -> tuple[list[Any] | Corpus, list[Any]]:
    """From `(texts, labels)`, or from labelled files."""
    if isinstance(data, tuple):
        texts, labels = labelled_data(data[0], data[1], reading.get_params())
        return texts, labels or []
    return read_labelled(data, **reading.get_params())


def file_options_of(reading: LabelledOptions, test: str) -> FileOptions:
    """For a test whose texts have no labels."""
    _warn_of_unused(reading, FileOptions._declared, test)
    return reading._part(FileOptions)


def encoding_of(reading: LabelledOptions, test: str) -> str:
    """For a test whose columns are found by their headings or their order."""
    _warn_of_unused(reading, ["encoding"], test)
    return reading.encoding


def _warn_of_unused(reading: LabelledOptions, used: Collection[str], test: str) -> None:
    for name, value in reading.get_params().items():
        if value is not None and name not in used:
            flag = name.replace("_", "-")
            warnings.warn(f"--{flag} ({name}=) does not apply to {test}", stacklevel=5)
