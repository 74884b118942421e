"""Subwords, deterministic training, phrases, search and the KenLM layer, each beside a peer."""

import functools
import re
import subprocess
import tempfile
import time
import timeit
import tracemalloc
from pathlib import Path
from typing import Any

import click
import numpy as np

import vsmcore as vsm
from benchmarks import corpora, harness, jobs
from benchmarks.harness import Figures, alternate, median, print_header, print_row, ratio
from benchmarks.word2vec import SETTINGS, TESTS, Bench


def subwords(bench: Bench, fasttext: str) -> None:
    """Both have fastText's defaults. Its speed is the one that it reports, for training alone."""

    def scores(path: Path) -> Figures:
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

    def theirs() -> Figures:
        files = ["-input", bench.text, "-output", bench.folder / "theirs"]
        command = [fasttext, "skipgram", *files, "-thread", str(bench.threads)]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        speed = int(re.findall(r"words/sec/thread:\s*(\d+)", log)[-1]) * bench.threads
        return {"words_per_second": speed} | scores(bench.folder / "theirs.bin")

    def ours() -> Figures:
        given = {"text": bench.text, "output": bench.folder / "ours.vsm", "threads": bench.threads}
        settings = SETTINGS | {"subwords": [3, 6], "noise_exponent": 0.5}
        return harness.run(jobs.vsmcore_train, **given, **settings) | scores(given["output"])

    results = alternate(bench.rounds, fastText=theirs, vsmcore=ours)
    _print_training(results, ["Rare Words", "Syntactic analogies", "WordSim353"])


def deterministic(bench: Bench) -> None:
    for name, changes in {"skip-gram": {}, "CBOW": {"architecture": "cbow"}}.items():
        trainers = {
            f"{way} {name}": bench.trainer(jobs.vsmcore_train, deterministic=fixed, **changes)
            for way, fixed in {"Lock-free": False, "Deterministic": True}.items()
        }
        _print_training(alternate(bench.rounds, **trainers), list(TESTS))


def _print_training(results: dict[str, list[Figures]], tests: list[str]) -> None:
    print_header("", "Million words/s", "Ratio", *tests)
    first = next(iter(results.values()))
    for name, runs in results.items():
        gain = "" if runs is first else ratio(runs, first, "words_per_second", digits=2)
        scores = (f"{median(runs, test):.3f}" for test in tests)
        print_row(name, f"{median(runs, 'words_per_second') / 1e6:.2f}", gain, *scores)


def gensim_phrases(text: str) -> Figures:
    from gensim.models.phrases import Phrases
    from gensim.models.word2vec import LineSentence

    frozen = Phrases(LineSentence(text), threshold=0.5, scoring="npmi").freeze()
    return {"phrases": len(frozen.phrasegrams), "tokens": sum(map(len, frozen[LineSentence(text)]))}


def vsmcore_phrases(text: str) -> Figures:
    corpus = vsm.Corpus.from_text(text).with_phrases()
    return {"phrases": len(corpus.phrases), "tokens": corpus.n_tokens}


def phrases(bench: Bench) -> None:
    """From the text to its tokens with the phrases joined, as a whole process."""
    ways = {"gensim": gensim_phrases, "vsmcore": vsmcore_phrases}
    runs = {
        name: functools.partial(harness.run, job, text=bench.text) for name, job in ways.items()
    }
    results = alternate(bench.rounds, **runs)
    print_header("", "Phrases", "Seconds", "Gain", "Peak MB")
    for name, own in results.items():
        seconds = (
            f"{median(own, 'process_seconds'):.1f}",
            ratio(results["gensim"], own, "process_seconds"),
        )
        print_row(
            name, f"{median(own, 'phrases'):,.0f}", *seconds, f"{median(own, 'peak_megabytes'):.0f}"
        )


def float16(bench: Bench) -> None:
    """Exact search of a million random vectors in both types, for one query and for batches."""
    random = np.random.default_rng(0)
    wide = vsm.Vectors(range(1_000_000), random.standard_normal((1_000_000, 100), np.float32))
    types = {"float32": wide, "float16": wide.astype("float16")}
    print_header("Queries at once", "float32, ms a query", "float16", "Gain")
    for size, n_batches in {1: 20, 8: 5, 64: 2, 512: 1}.items():
        batches = random.choice(len(wide), (n_batches, size), replace=False).tolist()
        runs = {name: functools.partial(_search, one, batches) for name, one in types.items()}
        results = alternate(2 * bench.rounds + 1, **runs)
        times = (f"{median(own, 'ms'):.2f}" for own in results.values())
        print_row(size, *times, ratio(results["float32"], results["float16"], "ms"))


def _search(vectors: vsm.Vectors, batches: list[list[int]]) -> Figures:
    time.sleep(0.2)  # BLAS's threads spin for a while after the last measurement's products.
    vectors.nearest(0)
    _, seconds = jobs.timed(lambda: [vectors.nearest(keys) for keys in batches])
    return {"ms": 1000 * seconds / sum(map(len, batches))}


def index(bench: Bench) -> None:
    """Each of a million vectors is the sum of the vectors of two words that are neighbours."""
    corpus = vsm.Corpus.from_text(bench.text, min_count=5)
    random = np.random.default_rng(0)
    words = vsm.Word2Vec(device="cpu").fit(corpus).vectors.matrix
    pairs = np.sort(np.column_stack([corpus.ids[:-1], corpus.ids[1:]]), axis=1)
    pairs = np.unique(pairs[(pairs[:, 0] >= 100) & (pairs[:, 1] < len(words))], axis=0)
    left, right = random.permutation(pairs)[:1_000_000].T
    exact = vsm.Vectors(range(len(left)), words[left] + words[right])
    indexed, seconds = jobs.timed(exact.indexed)
    print(f"\n{exact!r}, indexed in {seconds:.0f} s")
    keys = random.choice(len(exact), 300, replace=False).tolist()
    wanted = exact.nearest(keys)

    def one_by_one(vectors: vsm.Vectors) -> Figures:
        vectors.nearest(0)
        found, seconds = jobs.timed(lambda: [vectors.nearest(key) for key in keys])
        hits = [len(dict(a).keys() & dict(b).keys()) for a, b in zip(found, wanted, strict=True)]
        return {"ms": 1000 * seconds / len(keys), "recall": np.mean(hits) / 10}

    ways = {"Exact": exact, "Indexed": indexed}
    ways |= {f"Indexed, effort {effort}": indexed.indexed(effort=effort) for effort in (256,)}
    runs = {name: functools.partial(one_by_one, vectors) for name, vectors in ways.items()}
    results = alternate(bench.rounds, **runs)
    print_header("", "Recall at 10", "ms a query", "Gain")
    for name, own in results.items():
        figures = (f"{median(own, figure):.3f}" for figure in ("recall", "ms"))
        print_row(name, *figures, ratio(results["Exact"], own, "ms"))


def duplicates(bench: Bench) -> None:
    """Each vector is the sum of random vectors for the 20 words of a passage.

    A fifth of the passages are copies of others, with one or two words changed.
    """
    n_passages = 50_000
    random = np.random.default_rng(0)
    ids = vsm.Corpus.from_text(bench.text, min_count=1).ids
    passages = np.array(ids[: 20 * n_passages]).reshape(n_passages, 20)
    copies = random.choice(n_passages, n_passages // 5, replace=False)
    passages[copies] = passages[random.integers(n_passages, size=len(copies))]
    for changed in (copies, copies[::2]):
        passages[changed, random.integers(20, size=len(changed))] = random.choice(ids, len(changed))
    words, places = np.unique(passages, return_inverse=True)
    table = random.standard_normal((len(words), 100), np.float32)
    matrix = sum(table[column] for column in places.reshape(passages.shape).T)
    exact = vsm.Vectors(range(n_passages), matrix)
    start = time.process_time()
    indexed = exact.indexed()
    print(f"\n{exact!r}, indexed in {time.process_time() - start:.0f} s of CPU time")
    identical = vsm.Vectors(range(100_000), np.ones((100_000, 100), np.float32))
    ways = {
        "Exact": exact,
        "Indexed": indexed,
        "Exact, 100,000 identical rows": identical,
    }
    n_wanted = _n_pairs(exact.near_duplicates())
    print_header("", "Groups", "Recall of pairs", "CPU seconds", "Peak MB of arrays and objects")
    for name, vectors in ways.items():
        start = time.process_time()
        groups = vectors.near_duplicates()
        seconds = time.process_time() - start
        tracemalloc.start()  # It slows the work, so that is timed apart.
        vectors.near_duplicates()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        # Every match is checked exactly, so each group is part of a true one.
        recall = "" if vectors is identical else f"{_n_pairs(groups) / n_wanted:.4f}"
        print_row(name, f"{len(groups):,}", recall, f"{seconds:.1f}", f"{peak / 1e6:.0f}")


def _n_pairs(groups: list[list[int]]) -> int:
    return sum(len(keys) * (len(keys) - 1) // 2 for keys in groups)


def kenlm(bench: Bench) -> None:
    """One call for each word or sentence of the Penn Treebank's test set, with a 5-gram model."""
    import kenlm as real

    from vsmcore.compat import kenlm as ours

    path, folder = bench.folder / "model.arpa", corpora.data_file("lm/ptb")
    vsm.NgramLM(order=5).fit(folder / "ptb.train.txt.gz").save(path)
    lines = [" ".join(words) for words in vsm.Corpus.from_text(folder / "ptb.test.txt.gz")]
    words = " ".join(lines).split()
    loops = {
        "score": "for line in lines: model.score(line)",
        "full_scores": "for line in lines: list(model.full_scores(line))",
        "perplexity": "for line in lines: model.perplexity(line)",
        "BaseScore": "for word in words: model.BaseScore(a, word, b); a, b = b, a",
        "BaseFullScore": "for word in words: model.BaseFullScore(a, word, b); a, b = b, a",
        "in": "for word in words: word in model",
    }
    modules = {"kenlm": real, "vsmcore": ours}
    models = {name: module.Model(str(path)) for name, module in modules.items()}

    def timed(name: str, loop: str) -> Figures:
        scope: dict[str, Any] = {"model": models[name], "State": modules[name].State}
        start = "a, b = State(), State(); model.BeginSentenceWrite(a)"
        seconds = timeit.timeit(
            loop, start, number=5, globals=scope | {"lines": lines, "words": words}
        )
        return {"ns": 1e9 * seconds / 5 / len(lines if "lines" in loop else words)}

    print_header("Call", "kenlm, ns", "vsmcore, ns", "Gain")
    for call, loop in loops.items():
        runs = {name: functools.partial(timed, name, loop) for name in models}
        theirs, own = alternate(2 * bench.rounds + 1, **runs).values()
        print_row(
            call, *(f"{median(one, 'ns'):,.0f}" for one in (theirs, own)), ratio(theirs, own, "ns")
        )


PARTS = ["subwords", "deterministic", "phrases", "float16", "index", "duplicates", "kenlm"]


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--fasttext", default="fasttext", help="Its program, built for this processor.")
@click.option("--threads", default=2, show_default=True)
@click.option("--rounds", default=2, show_default=True, help="Runs of each library.")
def main(parts: tuple[str, ...], fasttext: str, threads: int, rounds: int) -> None:
    print(f"{harness.processor_name()}, {threads} threads")
    with_fasttext = functools.partial(subwords, fasttext=fasttext)
    known = [with_fasttext, deterministic, phrases, float16, index, duplicates, kenlm]
    with tempfile.TemporaryDirectory() as folder:
        text = corpora.unpack(corpora.wikipedia(), Path(folder) / "text.txt")
        for part in parts or PARTS:
            known[PARTS.index(part)](Bench(text, Path(folder), threads, rounds))


if __name__ == "__main__":
    main()
