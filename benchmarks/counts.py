"""Count models: beside a SciPy and scikit-learn pipeline, counting alone, and at scale."""

import collections
import functools
import hashlib
import tempfile
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks import corpora, harness
from benchmarks.harness import Figures, alternate, median, print_header, print_row, ratio
from benchmarks.jobs import timed

WINDOW, MIN_COUNT, DIM = 5, 5, 300
PEER = "SciPy and scikit-learn"


def scipy_vectors(text: str, output: str, threads: int) -> Figures:
    """The same model as CountModel's defaults, with as many passes of the randomised SVD."""
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    with open(text, encoding="utf-8") as file:
        seen = collections.Counter(word for line in file for word in line.split())
        words = {
            word: row for row, (word, count) in enumerate(seen.most_common()) if count >= MIN_COUNT
        }
        file.seek(0)
        padded = (
            [*(words[w] for w in line.split() if w in words), *[-1] * WINDOW] for line in file
        )
        ids = np.concatenate([np.array(line, np.int32) for line in padded])
    counts = sparse.csr_array((len(words), len(words)), dtype=np.float32)
    for distance in range(1, WINDOW + 1):
        both = (ids[:-distance] >= 0) & (ids[distance:] >= 0)
        pairs = ids[:-distance][both], ids[distance:][both]
        counts += sparse.csr_array(
            (np.full(len(pairs[0]), 1 / distance, np.float32), pairs), counts.shape
        )
    counts += counts.T
    totals = counts.sum(axis=1)
    expected = (
        totals.repeat(np.diff(counts.indptr))
        * (totals**0.75 / (totals**0.75).sum())[counts.indices]
    )
    counts.data = np.maximum(np.log(counts.data / expected), 0)
    counts.eliminate_zeros()
    left, values, _ = randomized_svd(counts, DIM, n_oversamples=20, n_iter=3, random_state=1)
    np.savez(output, keys=list(words), matrix=left * values**0.5)
    return {}


def vsmcore_vectors(text: str, output: str, threads: int) -> Figures:
    import vsmcore as vsm

    vectors = vsm.CountModel(threads=threads).fit(text).vectors
    np.savez(output, keys=vectors.keys, matrix=vectors.matrix)
    return {}


def vsmcore_count(text: str, **settings: Any) -> Figures:
    import scipy.sparse  # noqa: F401  Or its import would be timed too.

    import vsmcore as vsm

    corpus = vsm.Corpus.from_text(text, threads=settings["threads"])
    matrix, seconds = timed(lambda: vsm.CountModel(**settings).count(corpus).matrix)
    digest = hashlib.sha256()
    for array in (matrix.indptr, matrix.indices, matrix.data):
        digest.update(array)
    return {
        "speed": corpus.n_tokens / seconds,
        "pairs": matrix.nnz,
        "digest": int(digest.hexdigest()[:12], 16),
    }


def speed(folder: Path, threads: int, rounds: int) -> None:
    import vsmcore as vsm
    from benchmarks.word2vec import TESTS

    text = corpora.unpack(corpora.wikipedia(), folder / "wiki.txt")
    jobs = {PEER: scipy_vectors, "vsmcore": vsmcore_vectors}
    given = {"text": text, "threads": threads}
    runs = alternate(
        rounds,
        **{
            name: functools.partial(harness.run, job, output=folder / name, **given)
            for name, job in jobs.items()
        },
    )
    print_header("From text to vectors", "Whole process, s", "Gain", "Memory, MB", *TESTS.values())
    for name, own in runs.items():
        saved = np.load(folder / f"{name}.npz")
        vectors = vsm.Vectors(saved["keys"].tolist(), saved["matrix"])
        costs = (
            f"{median(own, 'process_seconds'):.1f}",
            "" if name == PEER else ratio(runs[PEER], own, "process_seconds"),
            f"{median(own, 'peak_megabytes'):,.0f}",
        )
        print_row(name, *costs, *(f"{vsm.evaluate(vectors, test).score:.3f}" for test in TESTS))


def scale(folder: Path, threads: int) -> None:
    text, digests = corpora.enlarge(corpora.wikipedia(), folder / "large.txt"), set()
    print_header("`memory`", "Distinct pairs", "Million tokens/s", "Memory, MB")
    for memory in ("1G", "1T"):
        found = harness.run(
            vsmcore_count, text=text, memory=memory, min_count=10 * MIN_COUNT, threads=threads
        )
        print_row(
            memory,
            f"{found['pairs']:,}",
            f"{found['speed'] / 1e6:.1f}",
            f"{found['peak_megabytes']:,.0f}",
        )
        digests.add(found["digest"])
    if len(digests) > 1:
        raise SystemExit("the budget changed the counts")


@click.command()
@click.argument("part", type=click.Choice(["all", "speed", "scale"]), default="all")
@click.option("--threads", default=2, show_default=True)
@click.option("--rounds", default=2, show_default=True, help="Runs of each library.")
def main(part: str, threads: int, rounds: int) -> None:
    print(f"{harness.processor_name()}, {threads} threads")
    with tempfile.TemporaryDirectory() as folder:
        if part in ("all", "speed"):
            speed(Path(folder), threads, rounds)
        if part in ("all", "scale"):
            scale(Path(folder), threads)


if __name__ == "__main__":
    main()
