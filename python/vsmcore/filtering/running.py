"""Shards through a pipeline, on the threads of this process."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NoReturn

from vsmcore._errors import DataError, Error, import_extra
from vsmcore.backend.parallel import in_parallel
from vsmcore.filtering import markers
from vsmcore.filtering.batches import Batch, OnRead
from vsmcore.filtering.checking import FieldUse
from vsmcore.filtering.json_lines import JsonBatch
from vsmcore.filtering.pipeline import Outcome, Pipeline
from vsmcore.filtering.shards import Shard
from vsmcore.filtering.tally import Tally

_SPARE_TASKS = 4  # They keep the threads busy while a finished shard is flushed to the disk.


def filter_shards(
    pipeline: Pipeline, shards: Sequence[Shard], threads: int, on_read: OnRead
) -> Iterator[Tally]:
    """Each shard's tally, once it is written. Threads go on to the next shard without waiting."""
    stamps = [markers.stamp_of(shard.source) for shard in shards]
    tasks = _tasks(pipeline, shards, on_read)
    outcomes = in_parallel(lambda task: task(), tasks, threads, ahead=threads + _SPARE_TASKS)
    for shard, stamp in zip(shards, stamps, strict=True):
        tally = _write(shard, iter(functools.partial(next, outcomes), None))
        markers.mark_finished(shard, pipeline.digest, stamp, tally)
        yield tally


def _tasks(
    pipeline: Pipeline, shards: Sequence[Shard], on_read: OnRead
) -> Iterator[Callable[[], Outcome | None]]:
    """One for each batch, and after each shard one that gives None."""
    try:
        for shard in shards:
            batches = _batch_type(shard).read_all(shard.source, pipeline.job.encoding, on_read)
            yield from (functools.partial(pipeline.run, batch, shard) for batch in batches)
            yield lambda: None
    except Error as error:  # It waits for its turn, so that the shards before it are finished.
        yield functools.partial(_raise, error)


def _raise(error: Error) -> NoReturn:
    raise error


def _write(shard: Shard, outcomes: Iterable[Outcome]) -> Tally:
    writer = _batch_type(shard).writer
    tally = Tally()
    field_use = FieldUse()
    with contextlib.ExitStack() as stack:
        write_kept = stack.enter_context(writer(shard.output)) if shard.output else None
        write_bad = None
        # What an earlier run set aside must not stay, even if no record is bad now.
        replaces_bad = markers.stamp_of(shard.set_aside) is not None
        for outcome in outcomes:
            tally.add(outcome.tally)
            field_use.add(outcome.field_use)
            if tally.n_bad and not shard.set_aside:
                of_one = f"{tally.first_problem} (--set-aside goes on past bad records)"
                raise DataError(field_use.problem_of_all() or of_one)
            if write_kept:
                write_kept(outcome.kept)
            if shard.set_aside and (outcome.tally.n_bad or (replaces_bad and not write_bad)):
                write_bad = write_bad or stack.enter_context(writer(shard.set_aside))
                write_bad(outcome.bad)
        if problem := field_use.problem_of_all():  # Before the outputs replace any others.
            raise DataError(f"{problem} (no record of the shard has a value that can be used)")
    return tally


def _batch_type(shard: Shard) -> type[Batch]:
    if shard.format == "jsonl":
        return JsonBatch
    import_extra("pyarrow", "parquet")
    from vsmcore.filtering.parquet import ParquetBatch

    return ParquetBatch
