"""Where a standard set's file is: under VSMCORE_DATA if that is set, and else in the cache."""

import os
import sys
from pathlib import Path

from vsmcore import _files
from vsmcore._errors import FileError, MissingFileError
from vsmcore.datasets.catalogue import DataSet, catalogue, describe

_SECONDS_TO_ANSWER = 30


def path(name: str) -> Path:
    """The set's file. Without VSMCORE_DATA it is downloaded, once, and its checksum checked."""
    data_set = describe(name)
    is_local = bool(os.environ.get("VSMCORE_DATA"))
    if found := _on_disk(data_set):
        return found
    if is_local or not data_set.url:
        raise MissingFileError(f"to use {data_set.name!r}, {_what_to_put_where(data_set)}")
    return _downloaded(data_set)


def standard_set(data: object) -> DataSet | None:
    """The set that a string names. A file of that name comes first."""
    if not isinstance(data, str) or os.path.exists(_files.local_path(data)):
        return None
    return describe(data) if data.replace("-", "").isalnum() else None


def obtainable(tasks: tuple[str, ...]) -> list[str]:
    may_download = not os.environ.get("VSMCORE_DATA")
    suitable = (entry for entry in catalogue().values() if entry.task in tasks)
    return [entry.name for entry in suitable if _on_disk(entry) or (may_download and entry.url)]


def _folder() -> Path:
    if folder := os.environ.get("VSMCORE_DATA"):
        return Path(folder).expanduser()
    import pooch

    return Path(pooch.os_cache("vsmcore"))


def _unpacked(data_set: DataSet) -> Path:
    return _folder() / data_set.file.removesuffix(".gz")


def _on_disk(data_set: DataSet) -> Path | None:
    return next(filter(Path.is_file, [_folder() / data_set.file, _unpacked(data_set)]), None)


def _downloaded(data_set: DataSet) -> Path:
    import pooch

    target = _unpacked(data_set)
    credit = f"{data_set.credit}; licence: {data_set.licence}"
    print(f"downloading {data_set.name} ({credit})", file=sys.stderr)
    pooch.get_logger().setLevel("WARNING")
    try:
        downloader = pooch.HTTPDownloader(timeout=_SECONDS_TO_ANSWER)
        pooch.retrieve(
            data_set.url, data_set.sha256, target.name, target.parent, downloader=downloader
        )
    except (OSError, ValueError) as error:
        fault = type(error).__name__ if isinstance(error, OSError) else "its checksum is wrong"
        remedy = _what_to_put_where(data_set)
        raise FileError(f"cannot download {data_set.name!r} ({fault}); {remedy}") from error
    return target


def _what_to_put_where(data_set: DataSet) -> str:
    source = data_set.url or f"the file of {data_set.credit}"
    other_way = f"set VSMCORE_DATA to a folder that holds {data_set.file}"
    return f"save {source} as {_unpacked(data_set)}, or {other_way}"
