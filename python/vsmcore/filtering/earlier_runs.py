"""Warnings about a folder that looks like the output of one run, and is not."""

import contextlib
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence

from vsmcore import _files
from vsmcore._errors import Error
from vsmcore.filtering.markers import job_of
from vsmcore.filtering.shards import Shard, is_one_file


def warn_of_mixed_inputs(shards: Sequence[Shard]) -> None:
    """Remote ones are not looked at, which would take a request for each."""
    local = (shard.source for shard in shards if not _files.is_remote(shard.source))
    if pair := _two_of_different_jobs(local):
        warnings.warn(
            f"{pair[0]} and {pair[1]} were made with different models or rules; if the run that "
            "wrote them stopped early, run it again",
            stacklevel=2,
        )


@contextlib.contextmanager
def warning_if_left_mixed(shards: Sequence[Shard]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        if pair := _two_of_different_jobs(shard.output for shard in shards if shard.output):
            warnings.warn(
                f"the run stopped early, so the output is mixed: {pair[0]} and {pair[1]} were "
                "made with different models or rules; run it again to finish",
                stacklevel=2,
            )
        raise


def warn_of_other_outputs(target: str, shards: Sequence[Shard]) -> None:
    """Of those that an earlier run left in `target`, from shards that are not among these."""
    if is_one_file(target):
        return
    paths = (path for shard in shards for path in (shard.source, shard.output) if path)
    own = set(map(_files.absolute_path, paths))
    with contextlib.suppress(Error):  # One may be allowed to write a folder, but not to list it.
        others = (file for file in _files_in(target) if _files.absolute_path(file) not in own)
        if other := next(filter(job_of, others), None):
            warnings.warn(
                f"{target} also holds an earlier run's output of other shards, such as {other}; "
                "delete what you no longer want",
                stacklevel=2,
            )


def _files_in(folder: str) -> list[str]:
    if _files.is_remote(folder):
        return _files.objects_named_by(folder.rstrip("/") + "/")
    return [os.fspath(file) for file in _files.files_named_by(folder)]


def _two_of_different_jobs(outputs: Iterable[str]) -> tuple[str, str] | None:
    first_outputs: dict[str, str] = {}
    with contextlib.suppress(Error):  # A marker that cannot be read is no reason to stop.
        for output in outputs:
            if job := job_of(output):
                first_outputs.setdefault(job, output)
            if len(first_outputs) == 2:
                first, second = first_outputs.values()
                return first, second
    return None
