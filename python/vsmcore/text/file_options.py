"""The options that say how a text file is read, wherever one is given."""

from typing import Literal, TypedDict

from vsmcore._settings import Settings, setting

COLUMN = (lambda value: str(value) if type(value) is int else value, "a name, or a number from 1")

Format = Literal["lines", "csv", "tsv", "jsonl", "parquet", "conllu"]


class FileOptions(Settings):
    format: Format | None = setting(None, "The files' format. Default: what their suffixes say.")
    encoding: str = setting("utf-8", "The files' text encoding.")
    column: str | None = setting(
        None, "The column of text in CSV, TSV, JSON Lines or Parquet.", reader=COLUMN
    )


class Reading(TypedDict, total=False):
    """`FileOptions` as the keyword arguments of a method."""

    format: Format | None
    encoding: str
    column: str | int | None
