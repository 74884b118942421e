"""From the names on the command line to the shards, and where the records of each go."""

import dataclasses
import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Literal

from vsmcore import _files
from vsmcore._errors import DataError, SettingError
from vsmcore.text import parquet, sources
from vsmcore.text.file_options import format_by_suffix

ShardFormat = Literal["jsonl", "parquet"]

FORMATS: tuple[ShardFormat, ...] = ("jsonl", "parquet")


@dataclasses.dataclass(frozen=True)
class Shard:
    source: str
    format: ShardFormat
    output: str | None = None  # Of the records that are kept.
    set_aside: str | None = None  # Of the bad ones. Without it, a bad record is an error.

    def with_absolute_paths(self) -> "Shard":
        return Shard(
            _files.absolute_path(self.source),
            self.format,
            self.output and _files.absolute_path(self.output),
            self.set_aside and _files.absolute_path(self.set_aside),
        )


def find_shards(
    inputs: Sequence[str], output: str | None, set_aside: str | None, format: ShardFormat | None
) -> list[Shard]:
    """Also makes the folders, and checks that nothing to be written would replace an input."""
    named = [pair for name in inputs for pair in _files_named_by(name, format)]
    for target in filter(None, (output, set_aside)):
        _check_target(target, inputs, len(named))
    if output and set_aside:
        _check_apart(output, set_aside)
    shards = []
    for source, relative in named:
        own_format = format or _format_of(source)
        targets = (one and _path_in(one, relative, own_format) for one in (output, set_aside))
        shards.append(Shard(source, own_format, *targets))
    _check_names_differ(shards)
    written = [path for shard in shards for path in (shard.output, shard.set_aside) if path]
    for folder in {os.path.dirname(path) for path in written if not _files.is_remote(path)}:
        with _files.file_errors("make the folder", folder):
            os.makedirs(_files.local_path(folder or "."), exist_ok=True)
    _files.check_outputs(written, [shard.source for shard in shards])
    return shards


def is_stream(path: str) -> bool:
    """Whether it is a pipe, a device or an open descriptor, which a second run cannot look at."""
    if path == _files.STANDARD_INPUT or path.startswith(("/dev/std", "/dev/fd/", "/proc/")):
        return True
    return not _files.is_remote(path) and _files.is_pipe_or_device(path)


def is_one_file(target: str) -> bool:
    has_suffix = format_by_suffix(target) or _files.compression_of(target)
    return not _files.is_folder(target) and (bool(has_suffix) or is_stream(target))


def _files_named_by(name: str, format: ShardFormat | None) -> list[tuple[str, str]]:
    """Each with its path below the folder that was named, or that the glob starts in."""
    if _files.is_remote(name):
        files = parquet.without_metadata(_files.objects_named_by(name))
    else:
        files = [os.fspath(file) for file in sources.find_files(name)]
    if files == [name]:
        file_name = _files.uncompressed_name(name) + (_files.compression_of(name) or "")
        return [(name, os.path.basename(file_name))]
    shards = [file for file in files if format or format_by_suffix(file) in FORMATS]
    if not shards:
        raise DataError(f"no file of {name} ends in .jsonl, .json or .parquet; give --format")
    if others := sorted(set(files) - set(shards)):
        warnings.warn(
            f"left out {len(others):,} of the files of {name}, such as {others[0]}, whose names "
            "are not those of JSON Lines or Parquet",
            stacklevel=2,
        )
    root = _root_of(name)
    if _files.is_remote(name):
        return [(file, file.removeprefix(root).lstrip("/")) for file in shards]
    return [(file, os.path.relpath(file, root)) for file in shards]


def _root_of(name: str) -> str:
    path = name if _files.is_remote(name) else _files.local_path(name)
    return path if os.path.isdir(path) else os.path.dirname(re.split(r"[*?[]", path)[0]) or "."


def _format_of(source: str) -> ShardFormat:
    found = format_by_suffix(source) or "jsonl"
    if found not in FORMATS:
        raise DataError(
            f"{source} is {found.upper()}, and filter reads JSON Lines and Parquet; convert it, or "
            "use predict and score, which read any table"
        )
    return found


def _check_target(target: str, inputs: Sequence[str], n_shards: int) -> None:
    if is_one_file(target):
        if n_shards > 1:
            raise SettingError(
                f"{target} is one file, but there are {n_shards:,} shards; name a folder"
            )
        return
    for name in inputs:
        if is_stream(name):
            raise SettingError(f"a pipe has no name to give a file in {target}; name the file")
        if _is_inside(target, name):
            raise SettingError(f"{target} is inside {name}, so a rerun would read it; name another")


def _check_apart(output: str, set_aside: str) -> None:
    if is_one_file(output) or is_stream(set_aside):
        return
    if _is_inside(set_aside, output.rstrip("/") + "/"):
        raise SettingError(
            f"--set-aside {set_aside} is inside {output}, so whatever reads the kept records "
            "would read the bad ones too; name another"
        )


def _is_inside(target: str, folder: str) -> bool:
    if _files.is_remote(folder) or _files.is_remote(target):
        return folder.endswith("/") and f"{target}/".startswith(folder)
    inner, outer = (Path(_files.local_path(name)).resolve() for name in (target, folder))
    return inner.is_relative_to(outer)


def _path_in(target: str, relative: str, format: ShardFormat) -> str:
    if is_one_file(target):
        if format_by_suffix(target) not in (None, format):
            raise SettingError(f"records keep their format, so {target} must be named .{format}")
        return target
    below = PurePath(relative)
    if below.anchor or ".." in below.parts:  # An object's key may hold anything.
        raise DataError(f"the shard {relative} would be written outside {target}")
    return _files.joined(target, relative)


def _check_names_differ(shards: list[Shard]) -> None:
    sources_by_target: dict[str, str] = {}
    for shard in shards:
        if (target := shard.output or shard.set_aside) is None:
            continue
        if target in sources_by_target:
            raise SettingError(
                f"{sources_by_target[target]} and {shard.source} would both go to {target}; "
                "name the folder that holds both, or give a glob in quotes"
            )
        sources_by_target[target] = shard.source
