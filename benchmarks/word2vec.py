"""Word2vec beside gensim, as Markdown tables. Each run is logged to standard error."""

import functools
import importlib.metadata
import itertools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

import vsmcore as vsm
from benchmarks import corpora, harness, jobs
from benchmarks.harness import Figures, alternate, median, print_header, print_row, ratio
from vsmcore._cpu import simd_levels

SETTINGS = {
    "architecture": "skipgram",
    "loss": "ns",
    "dim": 100,
    "window": 5,
    "negatives": 5,
    "sample": 1e-4,
    "learning_rate": 0.05,
    "min_count": 5,
    "epochs": 5,
}
TESTS = ("google", "wordsim353", "simlex999")


@dataclass
class Bench:
    text: Path
    folder: Path
    threads: int
    rounds: int

    def trainer(
        self, job: Callable[..., Figures], simd: str = "", **changes: Any
    ) -> Callable[[], Figures]:
        """Each call trains with a new seed."""
        seeds, output = itertools.count(1), self.folder / "vectors.bin"
        arguments = {**SETTINGS, "text": self.text, "threads": self.threads, **changes}

        def train() -> Figures:
            environment = {"VSMCORE_SIMD": simd}
            figures = harness.run(job, environment, output=output, seed=next(seeds), **arguments)
            vectors = vsm.Vectors.load(output)
            return figures | {test: vsm.evaluate(vectors, test).score for test in TESTS}

        return train

    def compare_training(self, label: str, **changes: Any) -> None:
        trainers = {
            "gensim": self.trainer(jobs.gensim_train, **changes),
            "vsmcore": self.trainer(jobs.vsmcore_train, **changes),
        }
        if not changes and "avx512" in simd_levels():
            trainers["vsmcore, AVX2"] = self.trainer(jobs.vsmcore_train, "avx2")
        results = alternate(self.rounds, **trainers)
        peer = results["gensim"]
        for name, runs in results.items():
            print_row(
                label,
                name,
                f"{median(runs, 'words_per_second') / 1e6:.2f}",
                "" if runs is peer else ratio(runs, peer, "words_per_second"),
                f"{median(runs, 'process_seconds'):.1f}",
                "" if runs is peer else ratio(peer, runs, "process_seconds"),
                f"{median(runs, 'peak_megabytes'):.0f}",
                *(f"{median(runs, test):.3f}" for test in TESTS),
            )

    def training(self) -> None:
        speed = ["Million words/s", "Gain", "Process, s", "Gain", "Peak MB"]
        print_header("Model", "Library", *speed, *TESTS)
        self.compare_training("Skip-gram")
        self.compare_training("CBOW", architecture="cbow")
        self.compare_training("Skip-gram, tree, 1 epoch", loss="hs", epochs=1)
        self.compare_training("Skip-gram, dimension 300, 1 epoch", dim=300, epochs=1)

    def queries(self) -> None:
        path = self.folder / "vectors.vec"
        vsm.Word2Vec(epochs=1, device="cpu").fit(self.text).vectors.save(path)
        blas = {"OPENBLAS_NUM_THREADS": str(self.threads)}
        results = alternate(
            2 * self.rounds + 1,
            gensim=functools.partial(harness.run, jobs.gensim_query, blas, path=path),
            vsmcore=functools.partial(harness.run, jobs.vsmcore_query, blas, path=path),
        )
        print_header("Task", "gensim, s", "vsmcore, s", "Gain")
        tasks = {"load_seconds": "Load a text file", "query_seconds": "1,000 neighbour queries"}
        for figure, label in tasks.items():
            seconds = [f"{median(runs, figure):.2f}" for runs in results.values()]
            print_row(label, *seconds, ratio(results["gensim"], results["vsmcore"], figure))

    def scaling(self) -> None:
        texts = {1: self.text, 10: corpora.enlarge(self.text, self.folder / "ten.txt")}
        encoders, trainers = {}, {}
        for copies, text in texts.items():
            encoders[str(copies)] = functools.partial(
                harness.run, jobs.vsmcore_encode, text=text, threads=self.threads
            )
            trainers[str(copies)] = self.trainer(
                jobs.vsmcore_train, text=text, min_count=5 * copies, epochs=1
            )
        encoding = alternate(2 * self.rounds + 1, **encoders)
        training = alternate(self.rounds, **trainers)
        print_header("Copies of the text", "Text to ids, MB/s", "Process, 1 epoch, s", "Peak MB")
        for copies, text in texts.items():
            print_row(
                copies,
                f"{text.stat().st_size / 1e6 / median(encoding[str(copies)], 'seconds'):.0f}",
                f"{median(training[str(copies)], 'process_seconds'):.1f}",
                f"{median(training[str(copies)], 'peak_megabytes'):.0f}",
            )


PARTS = {"training": Bench.training, "queries": Bench.queries, "scaling": Bench.scaling}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--threads", default=2, show_default=True)
@click.option("--rounds", default=2, show_default=True, help="Runs of each library.")
def main(parts: tuple[str, ...], threads: int, rounds: int) -> None:
    peer = importlib.metadata.version("gensim")
    print(f"{harness.processor_name()}, {simd_levels()[-1]}, {threads} threads, gensim {peer}")
    with tempfile.TemporaryDirectory() as folder:
        text = corpora.unpack(corpora.wikipedia(), Path(folder) / "text.txt")
        for part in parts or PARTS:
            PARTS[part](Bench(text, Path(folder), threads, rounds))


if __name__ == "__main__":
    main()
