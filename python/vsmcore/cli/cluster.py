"""--workers and --ray-address."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import click

from vsmcore._errors import SettingError
from vsmcore.cli.options import all_of
from vsmcore.text import sources
from vsmcore.text.file_options import FileOptions

cluster_options = all_of(
    click.option("--workers", type=int, help="Spread the work over this many Ray workers."),
    click.option(
        "--ray-address",
        metavar="HOST:PORT",
        help="The address of a Ray cluster's head node. Default: RAY_ADDRESS, or else start Ray on "
        "this machine.",
    ),
)


class Cluster(NamedTuple):
    """With no workers, all is done in this process."""

    workers: int | None
    address: str | None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> "Cluster":
        cluster = cls(options.pop("workers", None), options.pop("ray_address", None))
        if cluster.address and cluster.workers is None:
            raise SettingError("--ray-address needs --workers")
        return cluster

    def __bool__(self) -> bool:
        return self.workers is not None

    def answers(
        self,
        model: Any,
        work: Callable[[Any, Any], Any],
        read: Callable[[Any], Iterable[Any]],
        paths: Sequence[str],
        options: FileOptions | None = None,
    ) -> Iterator[Any]:
        """`work(model, batch)` for each batch that `read` gives.

        Given the `options` that `read` uses, files of lines may be cut among the workers.
        """
        if self.workers is None:
            files = sources.find_files(paths or ["-"])
            return (work(model, batch) for path in files for batch in read(path))
        from vsmcore.distributed import inference, shards

        own = shards.shards_of(paths or ["-"], options, self.workers)
        return inference.answers(model, work, read, own, self.workers, self.address)
