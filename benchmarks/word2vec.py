"""Word2vec beside gensim and fastText, as Markdown tables. Each run is logged to standard error."""

import functools
import itertools
import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np

import vsmcore as vsm
from benchmarks import corpora, harness, jobs, peers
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
TESTS = {"google": "Analogies", "wordsim353": "WordSim353", "simlex999": "SimLex-999"}
CHANGES: dict[str, dict[str, Any]] = {
    "Hierarchical softmax": {"loss": "hs"},
    "NCE": {"loss": "nce"},
    "Dimension 300": {"dim": 300},
    "`deterministic=True`": {"deterministic": True},
    "One thread": {"threads": 1},
    "Held to AVX2": {"simd": "avx2"},
    "Held to SSE2": {"simd": "baseline"},
}


@dataclass
class Bench:
    text: Path
    folder: Path
    threads: int
    rounds: int

    def trainer(self, job: Callable[..., Figures], **changes: Any) -> Callable[[], Figures]:
        """Each call trains with a new seed, and scores the vectors."""
        seeds = itertools.count(1)

        def train() -> Figures:
            figures = self.train(job, seed=next(seeds), **changes)
            vectors = vsm.Vectors.load(self.folder / "vectors.bin")
            return figures | {test: vsm.evaluate(vectors, test).score for test in TESTS}

        return train

    def train(self, job: Callable[..., Figures], simd: str = "", **changes: Any) -> Figures:
        given = {"text": self.text, "output": self.folder / "vectors.bin", "threads": self.threads}
        return harness.run(job, {"VSMCORE_SIMD": simd}, **SETTINGS | given | changes)

    def compare_training(self, label: str, rounds: int, **changes: Any) -> None:
        results = alternate(
            rounds,
            gensim=self.trainer(jobs.gensim_train, **changes),
            vsmcore=self.trainer(jobs.vsmcore_train, **changes),
        )
        peer = results["gensim"]
        for name, runs in results.items():
            print_row(
                label if runs is peer else "",
                name,
                f"{median(runs, 'words_per_second') / 1e6:.2f}",
                "" if runs is peer else ratio(runs, peer, "words_per_second"),
                f"{median(runs, 'process_seconds'):.1f}",
                f"{median(runs, 'peak_megabytes'):.0f}",
                *(f"{median(runs, test):.3f}" for test in TESTS),
            )

    def training(self) -> None:
        costs = ["Million words/s", "Gain", "Whole process, s", "Memory, MB"]
        print_header("Model", "Library", *costs, *TESTS.values())
        self.compare_training("Skip-gram", self.rounds)
        self.compare_training("CBOW", self.rounds, architecture="cbow")
        self.compare_training("Skip-gram, hierarchical softmax, 1 epoch", 1, loss="hs", epochs=1)
        self.compare_training("Skip-gram, dimension 300, 1 epoch", 1, dim=300, epochs=1)

    def settings(self) -> None:
        columns = []
        for architecture in ("skipgram", "cbow"):
            train = functools.partial(
                self.train, jobs.vsmcore_train, architecture=architecture, epochs=1
            )
            changed = {name: functools.partial(train, **one) for name, one in CHANGES.items()}
            usual, *others = alternate(self.rounds + 1, usual=train, **changed).values()
            columns.append([ratio(runs, usual, "words_per_second", digits=2) for runs in others])
        print_header("Speed, as a share of the usual", "Skip-gram", "CBOW")
        for row in zip(CHANGES, *columns, strict=True):
            print_row(*row)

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
        tasks = {
            "load_seconds": "Loading a text file",
            "query_seconds": "Neighbours of 1,000 words",
        }
        for figure, label in tasks.items():
            seconds = [f"{median(runs, figure):.2f}" for runs in results.values()]
            print_row(label, *seconds, ratio(results["gensim"], results["vsmcore"], figure))

    def scaling(self) -> None:
        texts = {1: self.text, 10: corpora.enlarge(self.text, self.folder / "ten.txt")}
        print_header("Copies of the corpus", "Whole process, s", "Memory, MB")
        for copies, text in texts.items():
            found = self.train(jobs.vsmcore_train, text=text, min_count=5 * copies, epochs=1)
            print_row(copies, f"{found['process_seconds']:.1f}", f"{found['peak_megabytes']:.0f}")

    def subwords(self) -> None:
        """Both have fastText's defaults. Its speed is the one that it reports."""

        def theirs() -> Figures:
            files = ["-input", self.text, "-output", self.folder / "theirs"]
            command = [peers.program("fasttext"), "skipgram", *files, "-thread", str(self.threads)]
            log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
            speed = int(re.findall(r"words/sec/thread:\s*(\d+)", log)[-1]) * self.threads
            return {"words_per_second": speed} | subword_scores(self.folder / "theirs.bin")

        def ours() -> Figures:
            path = self.folder / "ours.vsm"
            found = self.train(jobs.vsmcore_train, output=path, subwords=[3, 6], noise_exponent=0.5)
            return found | subword_scores(path)

        results = alternate(1, fastText=theirs, vsmcore=ours)
        peer = results["fastText"]
        tests = ["Rare Words", "Syntactic analogies", "WordSim353"]
        print_header("Library", "Million words/s", "Gain", *tests)
        for name, runs in results.items():
            gain = "" if runs is peer else ratio(runs, peer, "words_per_second")
            scores = (f"{median(runs, test):.3f}" for test in tests)
            print_row(name, f"{median(runs, 'words_per_second') / 1e6:.2f}", gain, *scores)

    def phrases(self) -> None:
        """From the text to its tokens with the phrases joined, as a whole process."""
        results = alternate(
            self.rounds,
            gensim=functools.partial(harness.run, jobs.gensim_phrases, text=self.text),
            vsmcore=functools.partial(harness.run, jobs.vsmcore_phrases, text=self.text),
        )
        peer = results["gensim"]
        print_header("Library", "Phrases found", "Whole process, s", "Gain", "Memory, MB")
        for name, runs in results.items():
            print_row(
                name,
                f"{median(runs, 'phrases'):,.0f}",
                f"{median(runs, 'process_seconds'):.1f}",
                "" if runs is peer else ratio(peer, runs, "process_seconds"),
                f"{median(runs, 'peak_megabytes'):.0f}",
            )


def subword_scores(path: Path) -> Figures:
    vectors = vsm.Vectors.load(path)
    sections = vsm.evaluate(vectors, "google").sections
    syntactic = [one for name, one in sections.items() if name.startswith("gram")]
    return {
        "Rare Words": vsm.evaluate(vectors, "rare-words").overall_score,
        "Syntactic analogies": np.average(
            [one.score for one in syntactic], weights=[one.n_covered for one in syntactic]
        ),
        "WordSim353": vsm.evaluate(vectors, "wordsim353").score,
    }


PARTS = {
    "training": Bench.training,
    "settings": Bench.settings,
    "queries": Bench.queries,
    "scaling": Bench.scaling,
    "subwords": Bench.subwords,
    "phrases": Bench.phrases,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--threads", default=2, show_default=True)
@click.option("--rounds", default=2, show_default=True, help="Runs of each library.")
def main(parts: tuple[str, ...], threads: int, rounds: int) -> None:
    print(f"{harness.processor_name()}, {simd_levels()[-1]}, {threads} threads")
    with tempfile.TemporaryDirectory() as folder:
        text = corpora.unpack(corpora.wikipedia(), Path(folder) / "text.txt")
        for part in parts or PARTS:
            PARTS[part](Bench(text, Path(folder), threads, rounds))


if __name__ == "__main__":
    main()
