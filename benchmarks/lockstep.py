"""Quality under a GPU's schedule, simulated on the CPU. It sets vsmcore.backend.crowding."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import click
import lockstep_kernel
import numpy as np

import vsmcore as vsm
from benchmarks import corpora
from benchmarks.catalogue import Catalogue
from benchmarks.harness import print_header, print_row
from tests.backend.word2vec_problems import make_problem
from tests.backend.word2vec_ring_reference import ring_reference
from vsmcore.backend import allowed_cores, crowding
from vsmcore.backend.cpu import Cpu
from vsmcore.backend.word2vec_job import Block, Tally, Weights, Word2VecSpec, token_counts

MODELS = [
    {"architecture": architecture, "loss": loss}
    for architecture in ("skipgram", "cbow")
    for loss in ("ns", "nce", "hs")
]
TUNED_MODELS = [{"loss": "ns"}, {"sample": 1e-3}, {"loss": "hs"}, {"architecture": "cbow"}]
CATALOGUES = [(2000, 200_000), (2000, 2_000_000), (200, 2_000_000)]  # Items, and tokens.
TUNING_TESTS = ("msr", "men-dev")
REPORTED_TESTS = ("google", "wordsim353", "simlex999")


@dataclass
class Lockstep:
    spec: Word2VecSpec
    tables: Weights
    warps: int
    has_ring: bool

    def train(self, blocks: Iterable[Block]) -> Iterator[Tally]:
        damping = crowding.gpu_damping_for(self.spec, self.warps, self.has_ring)
        for text, stretches in blocks:
            job = self.spec, self.tables, text, stretches, damping, self.warps, self.has_ring
            yield Tally(int(token_counts(stretches).sum()), *lockstep_kernel.launch(*job))

    def weights(self) -> Weights:
        return self.tables


@dataclass(frozen=True)
class Trial:
    """`warps=0` is the CPU's own kernel on one thread. None stands for what vsmcore chooses."""

    data: tuple[int, int] | tuple[str, ...]  # A catalogue's size, or the tests for Wikipedia.
    settings: dict[str, Any] = field(default_factory=dict)
    warps: int | None = None
    crowd: float | None = None
    ring_weight: float = crowding.RING_WEIGHT
    has_ring: bool = True  # False is the general kernel.

    def run(self) -> str:
        corpus, score = _task(self.data)
        kernel, rate = Cpu.word2vec, crowding.CROWD_RATE
        if self.crowd:
            rate = self.crowd * vsm.Word2Vec().learning_rate
        with (
            mock.patch.object(Cpu, "word2vec", kernel if self.warps == 0 else self._kernel),
            mock.patch.object(crowding, "CROWD_RATE", rate),
            mock.patch.object(crowding, "RING_WEIGHT", self.ring_weight),
        ):
            try:
                model = vsm.Word2Vec(device="cpu", threads=1, **self.settings).fit(corpus)
            except vsm.DivergenceError:
                return "diverges"
        return " / ".join(f"{value:.3f}" for value in score(model.vectors))

    def _kernel(self, spec: Word2VecSpec, weights: Weights, n_tokens: int) -> Lockstep:
        warps = self.warps or crowding.useful_warps(spec, n_tokens)
        return Lockstep(spec, weights, warps, self.has_ring)


@functools.cache
def _task(data: Any) -> tuple[vsm.Corpus, Callable[[vsm.Vectors], list[float]]]:
    if isinstance(data[0], int):
        catalogue = Catalogue(*data)
        return catalogue.corpus, lambda vectors: [catalogue.recall(vectors)]
    corpus = vsm.Corpus.from_text(corpora.wikipedia(), min_count=5)
    return corpus, lambda vectors: [vsm.evaluate(vectors, test).score for test in data]


def table(title: str, data: Any, models: list[dict[str, Any]], columns: dict[str, Any]) -> None:
    print_header(title, *columns)
    trials = [Trial(data, model, **column) for model in models for column in columns.values()]
    with ProcessPoolExecutor(allowed_cores()) as pool:
        results = pool.map(Trial.run, trials)
        for model in models:
            label = ", ".join(f"{name}={value}" for name, value in model.items())
            print_row(label, *(next(results) for _ in columns))


def check_simulator() -> None:
    """On one warp it must give what the ring kernel must give."""
    for model in MODELS:
        problem = make_problem([9, 1, 40], cuts=[30], window=12, learning_rate=0.02, **model)
        factors = np.random.default_rng(0).uniform(0.1, 1, (2, len(problem.weights.input)))
        damping = crowding.Damping(*factors.astype(np.float32))
        expected = ring_reference(problem, damping)
        job = problem.spec, problem.weights, problem.text, problem.stretches
        lockstep_kernel.launch(*job, damping, 1, True)
        for name in ("input", "output"):
            trained = problem.weights.matrix(name, problem.spec.dim)
            np.testing.assert_allclose(trained, getattr(expected, name), rtol=0, atol=3e-5)


def damping() -> None:
    """For the general kernel, whose rows are stale by just one step."""
    columns: dict[str, Any] = {"CPU": {"warps": 0}}
    columns |= {
        f"c = {crowd:g}": {"crowd": crowd, "has_ring": False} for crowd in (math.inf, 128, 32, 8)
    }
    table("MSR / MEN-dev", TUNING_TESTS, [model | {"epochs": 2} for model in TUNED_MODELS], columns)


def warps() -> None:
    """For the general kernel too."""
    columns: dict[str, Any] = {"CPU": {"warps": 0}}
    for count in (32, 128, 512, 2048):
        columns[f"{count} warps"] = {"warps": count, "has_ring": False}
    for size in CATALOGUES:
        table("{:,} items, {:,} tokens".format(*size), size, MODELS[:4], columns)


def ring() -> None:
    """A weight of 0 damps as if no row waited in a ring."""
    columns: dict[str, Any] = {"CPU": {"warps": 0}}
    for weight in (0, 0.25, 0.5, 1, 2):
        columns[f"Weight {weight:g}"] = {"ring_weight": weight}
    table("MSR / MEN-dev", TUNING_TESTS, [model | {"epochs": 2} for model in TUNED_MODELS], columns)
    for size in CATALOGUES:
        table("{:,} items, {:,} tokens".format(*size), size, MODELS[:4], columns)


def quality() -> None:
    columns = {"CPU": {"warps": 0}, "Ring kernel": {}, "General kernel": {"has_ring": False}}
    table("Google / WordSim353 / SimLex", REPORTED_TESTS, MODELS, columns)


PARTS = {"damping": damping, "warps": warps, "ring": ring, "quality": quality}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts: tuple[str, ...]) -> None:
    check_simulator()
    for part in parts or PARTS:
        PARTS[part]()


if __name__ == "__main__":
    main()
