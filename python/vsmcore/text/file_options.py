"""The options that say how a text file is read, wherever one is given."""

import os
import re
import warnings
from typing import Literal, TypedDict

from vsmcore import _files
from vsmcore._errors import did_you_mean, quoted
from vsmcore._files import PathLike
from vsmcore._settings import Settings, setting

COLUMN = (lambda value: str(value) if type(value) is int else value, "a name, or a number from 1")

Format = Literal["lines", "csv", "tsv", "jsonl", "parquet", "conllu"]

TABLE_FORMATS = ("table", "csv", "tsv", "jsonl", "parquet")  # A "table" shows which it is.

_FORMAT_OF_SUFFIX: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".conllu": "conllu",
    ".conll": "conllu",
}
# The second suffix names the codec inside the file, as in pandas' df.parquet.gzip.
_PARQUET_WITH_CODEC = re.compile(r"(?i)\.parquet\.(gzip|snappy|zstd|brotli|lz4)(\?|$)")


def format_by_suffix(path: PathLike) -> Format | None:
    if _PARQUET_WITH_CODEC.search(os.fspath(path)):
        return "parquet"
    return _FORMAT_OF_SUFFIX.get(_files.suffix_of(path))


class FileOptions(Settings):
    format: Format | None = setting(
        None, "The files' format. Default: detected from their suffixes."
    )
    encoding: str = setting("utf-8", "The files' text encoding.")
    column: str | None = setting(
        None, "The column of text in CSV, TSV, JSON Lines or Parquet.", reader=COLUMN
    )

    def _complaint_about(self, unknown: str) -> str:
        """Methods pass on their spare keywords, so the caller has never heard of this class."""
        return f"this method has no argument {unknown!r}" + (
            did_you_mean(unknown, self._declared)
            or "; see its help. A model's settings go to its constructor"
        )

    def _format_of(self, path: PathLike) -> str:
        """From the option, or else the suffix. Any other file is a table if a column is named."""
        return self.format or format_by_suffix(path) or ("table" if self.column else "lines")


class Reading(TypedDict, total=False):
    """`FileOptions` as the keyword arguments of a method."""

    format: Format | None
    encoding: str
    column: str | int | None


def warn_if_file_was_meant(texts: object, reading: Reading) -> None:
    """In a query, a string is the text itself, though `fit` takes one for a file's name."""
    if isinstance(texts, str) and (reading.get("column") or reading.get("format")):
        warnings.warn(
            f"{quoted(texts)} is taken as the text itself, so column and format do not apply; "
            "give a file as a pathlib.Path",
            stacklevel=3,
        )
