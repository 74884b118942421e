"""The hidden file beside each output that says how it was made, so that a rerun can skip it."""

import os

import msgspec

from vsmcore import _files
from vsmcore.filtering.shards import Shard, is_stream
from vsmcore.filtering.tally import Tally

Stamp = tuple[int, int]  # A file's size and time of change. A remote file's time is not known.


class _Marker(msgspec.Struct):
    job: str
    source: Stamp | None
    output: Stamp | None
    set_aside: Stamp | None
    tally: Tally


def stamp_of(path: str | None) -> Stamp | None:
    """None if there is no such file."""
    if path is None or is_stream(path):
        return None
    try:
        if _files.is_remote(path):
            return _files.size_of(path), 0
        status = os.stat(_files.local_path(path))
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


def finished_tally(shard: Shard, job: str) -> Tally | None:
    """If this job has made the shard's output, and none of its files has changed since."""
    if (path := _marker_of(shard)) is None or (marker := _read(path)) is None:
        return None
    is_finished = (
        marker.job == job
        and marker.source == stamp_of(shard.source)
        and marker.output == stamp_of(shard.output)
        and (not marker.tally.n_bad or marker.set_aside == stamp_of(shard.set_aside) is not None)
    )
    return marker.tally if is_finished else None


def job_of(output: str) -> str | None:
    """The job that made this file, if a marker says so."""
    marker = None if is_stream(output) else _read(_marker_beside(output))
    return marker.job if marker and marker.output == stamp_of(output) else None


def mark_finished(shard: Shard, job: str, source: Stamp | None, tally: Tally) -> None:
    """`source` was taken before the shard was read, in case it has changed since."""
    if path := _marker_of(shard):
        marker = _Marker(job, source, stamp_of(shard.output), stamp_of(shard.set_aside), tally)
        with _files.write_whole(path) as stream:
            stream.write(msgspec.json.encode(marker))


def _read(path: str) -> _Marker | None:
    try:
        return msgspec.json.decode(b"".join(_files.read_blocks(path)), type=_Marker)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def _marker_of(shard: Shard) -> str | None:
    if shard.output is None or is_stream(shard.output) or is_stream(shard.source):
        return None
    return _marker_beside(shard.output)


def _marker_beside(output: str) -> str:
    folder, name = os.path.split(output)
    return _files.joined(folder, f".{name}.done")
