"""Word2vec on Ray workers beside one machine. Run it through tests/isolated.sh."""

import functools
import os
import signal
import tempfile
import threading
import warnings
from pathlib import Path
from typing import Any
from unittest import mock

import click
import ray

import vsmcore as vsm
from benchmarks import corpora, harness
from benchmarks.harness import Figures, alternate, median, print_header, print_row, ratio
from benchmarks.word2vec import SETTINGS, TESTS
from vsmcore.distributed.replica import Replica
from vsmcore.distributed.replicas import Replicas


def model(**changes: Any) -> vsm.Word2Vec:
    return vsm.Word2Vec(**SETTINGS | {"threads": 1, "device": "cpu"} | changes)


def quality(text: Path, sizes: tuple[int, ...]) -> None:
    """Ray is told of more CPUs than there are, so the replicas take turns."""

    def report(name: str, fitted: Any) -> None:
        scores = (f"{vsm.evaluate(fitted, test).score:.3f}" for test in TESTS)
        print_row(name, f"{fitted._fitted.state.tokens_done:,}", *scores)

    print_header("Workers", "Tokens trained on", *TESTS)
    report("One machine", model().fit(text))
    ray.init(num_cpus=max(sizes), include_dashboard=False, log_to_driver=False)
    for workers in sizes:
        report(str(workers), vsm.distributed.fit(model(), text, workers=workers))
    with warnings.catch_warnings(record=True) as notices:
        fitted = vsm.distributed.fit(model(), text, workers=2, callbacks=[_kill_a_replica_soon])
    report(f"2, with {sum('was lost' in str(one.message) for one in notices)} killed", fitted)
    ray.shutdown()


def _kill_a_replica_soon(_: object, epoch: vsm.Epoch) -> None:
    if epoch.number == 2:
        actors = ray._private.state.actors().values()
        victim = next(one["Pid"] for one in actors if one["State"] == "ALIVE")
        threading.Timer(epoch.seconds / 2, os.kill, [victim, signal.SIGKILL]).start()


def speed_of(text: str, workers: int) -> Figures:
    fitted = vsm.distributed.fit(model(epochs=2, min_count=50), text, workers=workers)
    return {"training_seconds": sum(epoch.seconds for epoch in fitted.history)}


def speed(text: Path, rounds: int) -> None:
    """Two epochs of ten times the text, with ten times the minimum count."""
    runs = {str(n): functools.partial(harness.run, speed_of, text=text, workers=n) for n in (1, 2)}
    results = alternate(rounds, **runs)
    print_header("Workers", "Training, s", "Gain", "Whole process, s", "Gain")
    for name, own in results.items():
        cells = []
        for figure in ("training_seconds", "process_seconds"):
            cells.append(f"{median(own, figure):.1f}")
            cells.append("" if name == "1" else ratio(results["1"], own, figure, digits=2))
        print_row(name, *cells)


def traffic(text: Path) -> None:
    """What one of two workers sends to be combined and gets back in a round, its own part too."""

    class Weighed(Replica):
        sent = received = 0

        def train(self, step: int) -> list[Any]:
            self.sent += _bytes_in((result := super().train(step))[1:])
            return result

        def apply(self, *messages: Any) -> None:
            self.received += _bytes_in(messages)
            super().apply(*messages)

    def close(replicas: Replicas) -> None:
        sizes = replicas._actors[0].__ray_call__.remote(lambda own: (own.sent, own.received))
        schedule, rounds = replicas._schedule, 2 * replicas._schedule.rounds_per_epoch
        print_header("Words", "A worker's tokens a round", "MB sent", "MB received")
        tokens = replicas.n_tokens / 2 / schedule.rounds_per_epoch
        megabytes = (f"{one / rounds / 1e6:.0f}" for one in ray.get(sizes))
        print_row(f"{len(schedule.rows['input']):,}", f"{tokens:,.0f}", *megabytes)

    with (
        mock.patch("vsmcore.distributed.replicas.Replica", Weighed),
        mock.patch.object(Replicas, "close", close),
    ):
        speed_of(str(text), 2)


def _bytes_in(messages: Any) -> int:
    return sum(array.nbytes for one in messages for changes in one.values() for array in changes)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(["quality", "speed", "traffic"]))
@click.option("--workers", multiple=True, default=[2, 8, 32], help="For quality. May be repeated.")
@click.option("--rounds", default=2, show_default=True)
def main(parts: tuple[str, ...], workers: tuple[int, ...], rounds: int) -> None:
    if not os.environ.get("VSMCORE_ISOLATED"):
        raise SystemExit("Ray's benchmarks need a network namespace; see tests/isolated.sh")
    print(f"{harness.processor_name()}, Ray {ray.__version__}")
    parts = parts or ("quality", "speed", "traffic")
    with tempfile.TemporaryDirectory() as folder:
        text = corpora.unpack(corpora.wikipedia(), Path(folder) / "text.txt")
        if "quality" in parts:
            quality(text, workers)
        if set(parts) != {"quality"}:
            text = corpora.enlarge(text, Path(folder) / "large.txt")
        if "speed" in parts:
            speed(text, rounds)
        if "traffic" in parts:
            traffic(text)


if __name__ == "__main__":
    main()
