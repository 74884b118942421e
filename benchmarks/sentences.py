"""Sentence models: the recipes' accuracies, those of simpler peers, and speed beside PyTorch."""

import collections
import functools
import time
from pathlib import Path
from typing import Any

import click
import numpy as np

import vsmcore as vsm
from benchmarks import corpora, harness, sentence_baselines, sentence_data
from benchmarks.harness import print_header, print_row
from vsmcore.cli.options import tomllib

RECIPES = Path(__file__).parents[1] / "examples/sentences"
DATA_SETS = ["sst5", "sst2", "trec", "polarity", "sentiment140"]
PUBLISHED = {
    "sst5-dcnn": 48.5,
    "sst2-dcnn": 86.8,
    "trec-dcnn": 93.0,
    "sst5-recursive-plain": 43.2,
    "sst2-recursive-plain": 82.4,
    "sst5-recursive-matrix-vector": 44.4,
    "sst2-recursive-matrix-vector": 82.9,
    "sst5-recursive-tensor": 45.7,
    "sst2-recursive-tensor": 85.4,
    "polarity-recursive-autoencoder": 77.7,
}
# The recipe of a model's pretrained vectors, where it is not "word-vectors".
VECTORS = {"sst2-dcnn-full": "word-vectors-wide", "sst5-dcnn-full": "word-vectors-wide"}
READING_OPTIONS = {"relabel", "encoding", "column", "label_column", "header"}
TIMED_DCNNS = ["sst2-dcnn", "defaults", "trec-dcnn-full"]
PAPERS_SIZES = {
    "DCNN": {"dim": 48, "widths": [10, 7], "maps": [6, 12], "top_k": 5, "batch_size": 50},
    "RecursiveNet": {"dim": 32, "batch_size": 25},
}


def recipe(name: str) -> dict[str, Any]:
    return tomllib.loads((RECIPES / f"{name}.toml").read_text())


def settings_of(name: str) -> dict[str, Any]:
    """A recipe without its options for reading files."""
    settings = {} if name.endswith("defaults") else recipe(name)
    return {key: value for key, value in settings.items() if key not in READING_OPTIONS}


@functools.cache
def wikipedia_vectors(name: str, dim: int, threads: int) -> vsm.Vectors:
    model = vsm.Word2Vec(dim=dim, threads=threads, **recipe(name))
    return model.fit(corpora.wikipedia()).vectors


def two_class_accuracy(model: Any, texts: list[Any], labels: list[Any]) -> float:
    """A five-class model on the sentences that are not neutral. The likelier side is its answer."""
    sides = np.sign(np.array(model.classes_, int) - 2)
    wanted = np.sign(np.array(labels, int) - 2)
    found = np.sign(model.predict_proba(texts) @ sides)
    return float((found == wanted)[wanted != 0].mean())


def accuracies(names: tuple[str, ...], threads: int, n_seeds: int) -> None:
    """A recipe's name is its data set and its model. One that sets `dim` has pretrained vectors."""
    print_header("Recipe", "Test accuracy", "Spread", "Published", "Seconds a run")
    on_file = sorted(
        path.stem for path in RECIPES.glob("*.toml") if "word-vectors" not in path.stem
    )
    for name in names or ["trec-dcnn-defaults", *on_file]:
        data, kind, *_ = name.split("-")
        settings = settings_of(name)
        vectors = None
        if "dim" in settings:
            vectors = wikipedia_vectors(VECTORS.get(name, "word-vectors"), settings["dim"], threads)
        splits = sentence_data.splits(data)
        scores = collections.defaultdict(list)
        start = time.perf_counter()
        for seed, split in enumerate(splits * n_seeds if len(splits) == 1 else splits, 1):
            model = (vsm.DCNN if kind == "dcnn" else vsm.RecursiveNet)(threads=threads, **settings)
            model.set_params(seed=seed).fit(*split.train, validation=split.dev, vectors=vectors)
            scores[name].append(100 * model.score(*split.test))
            if data == "sst5":
                scores[f"{name}, on SST-2"].append(100 * two_class_accuracy(model, *split.test))
        seconds = f"{(time.perf_counter() - start) / len(scores[name]):.0f}"
        for row, own in scores.items():
            spread = f"{min(own):.1f} to {max(own):.1f}"
            print_row(row, f"{np.mean(own):.1f}", spread, PUBLISHED.get(row, ""), seconds)


def peers(names: tuple[str, ...]) -> None:
    print_header("Data", "fastText", "TF-IDF and a linear SVM")
    for name in names or DATA_SETS:
        splits = sentence_data.splits(name)
        scores = (sentence_baselines.accuracy(peer, splits) for peer in sentence_baselines.GRIDS)
        print_row(name, *(f"{100 * score:.1f}" for score in scores))


def speed(names: tuple[str, ...], threads: int, rounds: int) -> None:
    from benchmarks import torch_sentences

    harness.print_race_header()
    for kind in names or PAPERS_SIZES:
        given = PAPERS_SIZES[kind] | {"kind": kind, "epochs": 1, "threads": threads, "held_out": 0}
        ways = {
            f"{'sparse' if sparse else 'dense'}, threads={n}": functools.partial(
                harness.run, torch_sentences.train, sparse=sparse, torch_threads=n, **given
            )
            for sparse in (True, False)
            for n in {1, threads}
        }
        ours = functools.partial(harness.run, sentence_data.train, **given)
        harness.race(f"`{kind}`", ways, ours, rounds)


def training(threads: int, rounds: int) -> None:
    print_header("Model", "Words/s on one thread", f"On {threads}")
    for name in TIMED_DCNNS:
        settings = settings_of(name) | {"kind": "DCNN", "epochs": 1, "held_out": 0}
        runs = harness.alternate(
            rounds,
            one=functools.partial(harness.run, sentence_data.train, threads=1, **settings),
            all=functools.partial(harness.run, sentence_data.train, threads=threads, **settings),
        )
        speeds = (harness.median(own, "words_per_second") for own in runs.values())
        print_row(name, *(f"{speed:,.0f}" for speed in speeds))


def latency(rounds: int) -> None:
    print_header("Recipe", "Milliseconds for `predict` of one sentence")
    for name in TIMED_DCNNS:
        settings = settings_of(name) | {"epochs": 1}
        runs = [harness.run(sentence_data.predict_singly, **settings) for _ in range(rounds)]
        print_row(f"`{name}`", f"{harness.median(runs, 'milliseconds'):.2f}")


@click.command()
@click.argument(
    "part",
    type=click.Choice(["all", "accuracy", "peers", "speed", "training", "latency"]),
    default="all",
)
@click.argument("names", nargs=-1)
@click.option("--threads", default=2, show_default=True)
@click.option("--rounds", default=3, show_default=True, help="Runs of each library.")
@click.option("--seeds", default=5, show_default=True, help="Runs of each recipe.")
def main(part: str, names: tuple[str, ...], threads: int, rounds: int, seeds: int) -> None:
    print(f"{harness.processor_name()}, {threads} threads")
    if part in ("all", "accuracy"):
        accuracies(names, threads, seeds)
    if part in ("all", "peers"):
        peers(names)
    if part in ("all", "speed"):
        speed(names, threads, rounds)
    if part in ("all", "training"):
        training(threads, rounds)
    if part in ("all", "latency"):
        latency(rounds)


if __name__ == "__main__":
    main()
