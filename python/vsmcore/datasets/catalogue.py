"""What each standard set is, and whose."""

import functools
from dataclasses import dataclass
from pathlib import Path

from vsmcore._errors import MissingFileError, did_you_mean

ADDRESS = "https://raw.githubusercontent.com/"


@dataclass(frozen=True, kw_only=True)
class DataSet:
    """Describes a standard test set.

    `file` is its path under VSMCORE_DATA. A set with no `url` cannot be downloaded.
    """

    name: str
    task: str
    file: str
    credit: str
    licence: str = "not stated"
    url: str | None = None
    sha256: str | None = None


@functools.cache
def catalogue() -> dict[str, DataSet]:
    import msgspec

    entries = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes())
    for entry in entries.values():
        entry["url"] = ADDRESS + entry.pop("source") if "source" in entry else None
    return {name: DataSet(name=name, **entry) for name, entry in entries.items()}


def names() -> list[str]:
    """The names of the standard sets."""
    return list(catalogue())


def describe(name: str) -> DataSet:
    """The set's task, authors, licence and address."""
    if (found := catalogue().get(str(name).lower())) is None:
        hint = did_you_mean(str(name), names()) or f"; the sets are {', '.join(names())}"
        raise MissingFileError(f"{name!r} is neither a file nor a standard test set{hint}")
    return found
