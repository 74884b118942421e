"""`vsmcore filter` on Ray. A worker takes a whole shard, and writes its output itself."""

import functools
from collections.abc import Iterator, Sequence

import ray

from vsmcore._errors import SettingError
from vsmcore.distributed.cluster import Ref, pool_of
from vsmcore.filtering import running
from vsmcore.filtering.batches import OnRead
from vsmcore.filtering.pipeline import FilterJob, Pipeline
from vsmcore.filtering.shards import Shard, is_stream
from vsmcore.filtering.tally import Tally


def filter_shards(
    pipeline: Pipeline,
    shards: Sequence[Shard],
    threads: int | None,
    on_read: OnRead,
    workers: int,
    address: str | None,
) -> Iterator[Tally]:
    """Each shard's tally, in order. Ray runs the shard of a lost worker again."""
    for shard in shards:
        for path in filter(None, (shard.source, shard.output, shard.set_aside)):
            if is_stream(path):
                raise SettingError(f"workers read and write files, and {path} is a pipe")
    if not shards:
        return
    job = pipeline.job.with_absolute_paths()
    with pool_of(workers, threads, "cpu", address) as pool:
        submit = pool.task(_filter_shard)
        under_way: dict[Ref, int] = {}
        finished: dict[int, Tally] = {}
        n_started = 0
        for number in range(len(shards)):
            while number not in finished:
                while len(under_way) < pool.workers and n_started < len(shards):
                    shard = shards[n_started].with_absolute_paths()
                    under_way[submit(job, pipeline.digest, shard, pool.threads)] = n_started
                    n_started += 1
                [done], _ = ray.wait(list(under_way))
                finished[under_way.pop(done)], n_bytes = ray.get(done)
                on_read(n_bytes)
            yield finished.pop(number)


def _filter_shard(job: FilterJob, digest: str, shard: Shard, threads: int) -> tuple[Tally, int]:
    """Its tally, and the bytes that were read."""
    sizes: list[int] = []
    [tally] = running.filter_shards(_pipeline_of(job, digest), [shard], threads, sizes.append)
    return tally, sum(sizes)


@functools.lru_cache(maxsize=1)  # A worker's process lives on from one shard to the next.
def _pipeline_of(job: FilterJob, digest: str) -> Pipeline:
    pipeline = Pipeline(job)
    pipeline.digest = digest  # A node's own copies of the models may have other times.
    return pipeline
