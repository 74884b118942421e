"""Searching large tables: in half precision, with an index, and for near-duplicates."""

import functools
import time
import tracemalloc

import click
import numpy as np

import vsmcore as vsm
from benchmarks import corpora, harness, jobs
from benchmarks.harness import Figures, alternate, median, print_header, print_row, ratio


def float16(rounds: int) -> None:
    """Exact search of a million random vectors in both types, for one query and for batches."""
    random = np.random.default_rng(0)
    wide = vsm.Vectors(range(1_000_000), random.standard_normal((1_000_000, 100), np.float32))
    types = {"float32": wide, "float16": wide.astype("float16")}
    print_header("Queries at once", "float32, ms a query", "float16", "Gain")
    for size, n_batches in {1: 20, 8: 5, 64: 2, 512: 1}.items():
        batches = random.choice(len(wide), (n_batches, size), replace=False).tolist()
        runs = {name: functools.partial(_search, one, batches) for name, one in types.items()}
        results = alternate(rounds, **runs)
        times = (f"{median(own, 'ms'):.2f}" for own in results.values())
        print_row(size, *times, ratio(results["float32"], results["float16"], "ms"))


def _search(vectors: vsm.Vectors, batches: list[list[int]]) -> Figures:
    time.sleep(0.2)  # BLAS's threads spin for a while after the last measurement's products.
    vectors.nearest(0)
    _, seconds = jobs.timed(lambda: [vectors.nearest(keys) for keys in batches])
    return {"ms": 1000 * seconds / sum(map(len, batches))}


def index(rounds: int) -> None:
    """Each of a million vectors is the sum of the vectors of two words that are neighbours."""
    corpus = vsm.Corpus.from_text(corpora.wikipedia(), min_count=5)
    random = np.random.default_rng(0)
    words = vsm.Word2Vec(device="cpu").fit(corpus).vectors.matrix
    pairs = np.sort(np.column_stack([corpus.ids[:-1], corpus.ids[1:]]), axis=1)
    pairs = np.unique(pairs[(pairs[:, 0] >= 100) & (pairs[:, 1] < len(words))], axis=0)
    left, right = random.permutation(pairs)[:1_000_000].T
    exact = vsm.Vectors(range(len(left)), words[left] + words[right])
    indexed, building_seconds = jobs.timed(exact.indexed)
    keys = random.choice(len(exact), 300, replace=False).tolist()
    wanted = exact.nearest(keys)

    def one_by_one(vectors: vsm.Vectors) -> Figures:
        vectors.nearest(0)
        found, seconds = jobs.timed(lambda: [vectors.nearest(key) for key in keys])
        hits = [len(dict(a).keys() & dict(b).keys()) for a, b in zip(found, wanted, strict=True)]
        return {"ms": 1000 * seconds / len(keys), "recall": np.mean(hits) / 10}

    ways = {"Exact": exact, "Indexed": indexed, "With `effort=256`": indexed.indexed(effort=256)}
    runs = {name: functools.partial(one_by_one, vectors) for name, vectors in ways.items()}
    results = alternate(rounds, **runs)
    print_header("Search", "Building, s", "Recall at 10", "Milliseconds a query", "Gain")
    for name, own in results.items():
        print_row(
            name,
            f"{building_seconds:.0f}" if name == "Indexed" else "",
            f"{median(own, 'recall'):.3f}",
            f"{median(own, 'ms'):.2f}",
            "" if name == "Exact" else ratio(results["Exact"], own, "ms"),
        )


def duplicates() -> None:
    """Each vector is the sum of random vectors for the 20 words of a passage.

    A fifth of the passages are copies of others, with one or two words changed.
    """
    n_passages = 50_000
    random = np.random.default_rng(0)
    ids = vsm.Corpus.from_text(corpora.wikipedia(), min_count=1).ids
    passages = np.array(ids[: 20 * n_passages]).reshape(n_passages, 20)
    copies = random.choice(n_passages, n_passages // 5, replace=False)
    passages[copies] = passages[random.integers(n_passages, size=len(copies))]
    for changed in (copies, copies[::2]):
        passages[changed, random.integers(20, size=len(changed))] = random.choice(ids, len(changed))
    words, places = np.unique(passages, return_inverse=True)
    table = random.standard_normal((len(words), 100), np.float32)
    matrix = sum(table[column] for column in places.reshape(passages.shape).T)
    exact = vsm.Vectors(range(n_passages), matrix)
    indexed, building_seconds = jobs.timed(exact.indexed)
    identical = vsm.Vectors(range(100_000), np.ones((100_000, 100), np.float32))
    ways = {"Exact": exact, "Indexed": indexed, "Exact, on 100,000 identical rows": identical}
    n_wanted = _n_pairs(exact.near_duplicates())
    print_header("Method", "Building, s", "Grouping, s", "Groups", "Recall of pairs", "Memory, MB")
    for name, vectors in ways.items():
        groups, seconds = jobs.timed(vectors.near_duplicates)
        tracemalloc.start()  # It slows the work, so that is timed apart.
        vectors.near_duplicates()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print_row(
            name,
            f"{building_seconds:.1f}" if vectors is indexed else "",
            f"{seconds:.1f}",
            f"{len(groups):,}",
            # Every match is checked exactly, so each group is part of a true one.
            f"{_n_pairs(groups) / n_wanted:.4f}" if vectors is indexed else "",
            f"{peak / 1e6:.0f}",
        )


def _n_pairs(groups: list[list[int]]) -> int:
    return sum(len(keys) * (len(keys) - 1) // 2 for keys in groups)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(["float16", "index", "duplicates"]))
@click.option("--rounds", default=3, show_default=True)
def main(parts: tuple[str, ...], rounds: int) -> None:
    print(harness.processor_name())
    known = {
        "float16": functools.partial(float16, rounds),
        "index": functools.partial(index, rounds),
        "duplicates": duplicates,
    }
    for part in parts or known:
        known[part]()


if __name__ == "__main__":
    main()
