"""Neural language models: the recipes' perplexities, speed beside PyTorch, and morphology."""

import functools
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import click

import vsmcore as vsm
from benchmarks import corpora, harness, jobs
from benchmarks.harness import print_header, print_row
from vsmcore.cli.options import tomllib

ROOT = Path(__file__).parents[1]
RECIPES = ["lbl", "lbl-nce", "lbl-class", "lbl-tree", "feedforward", "rnn", "lstm", "lstm-large"]
OUTPUTS = ["softmax", "nce", "class", "tree"]
VOCABULARY_SIZES = [10_000, 30_000, 100_000, 300_000, 1_000_000]
PYTORCH_WAYS = {"sparse": (True, False), "dense": (False, False), "compiled": (False, True)}


def treebank(part: str) -> Path:
    return corpora.data_file(f"lm/ptb/ptb.{part}.txt.gz")


def recipe(name: str) -> dict[str, Any]:
    return tomllib.loads((ROOT / f"examples/ptb/{name}.toml").read_text())


def log_epoch(model: vsm.NeuralLM, epoch: vsm.Epoch) -> None:
    print(f"  {epoch}", file=sys.stderr)


def perplexities(names: tuple[str, ...], threads: int) -> None:
    print_header("Recipe", "Validation", "Test", "Minutes")
    for name in names or ["defaults", *RECIPES]:
        start = time.perf_counter()
        model = vsm.NeuralLM(threads=threads, **({} if name == "defaults" else recipe(name)))
        model.fit(treebank("train"), validation=treebank("valid"), callbacks=[log_epoch])
        minutes = (time.perf_counter() - start) / 60
        scores = (f"{model.perplexity(treebank(part)):.1f}" for part in ("valid", "test"))
        print_row(name, *scores, f"{minutes:.1f}")


def speed(names: tuple[str, ...], threads: int, rounds: int) -> None:
    from benchmarks import torch_lm

    harness.print_race_header()
    lstm = {"architecture": "lstm", "output": "softmax", "dim": 200, "layers": 2, "batch_size": 512}
    models = {"lbl-nce": (recipe("lbl-nce"), 4000), "lbl-tree": (recipe("lbl-tree"), 10_000)}
    models["lstm"] = (lstm, 3000)
    sentences = list(vsm.Corpus.from_text(treebank("train")))
    with tempfile.TemporaryDirectory() as folder:
        for name in names or models:
            settings, size = models[name]
            words = sorted({word for sentence in sentences for word in sentence})
            vsm.Corpus.from_tokens([*sentences[:size], words]).save(path := f"{folder}/text.vsm")
            given = settings | {"corpus": path, "threads": threads, "epochs": 1}
            ways = {
                way: functools.partial(harness.run, torch_lm.train, sparse=s, compiled=c, **given)
                for way, (s, c) in PYTORCH_WAYS.items()
            }
            ours = functools.partial(harness.run, jobs.vsmcore_train_lm, **given)
            harness.race(f"`{name}`", ways, ours, rounds)


def vocabulary(threads: int) -> None:
    """On generated text in which every word occurs, timed over its first few seconds."""
    speeds: dict[str, list[float]] = {output: [] for output in OUTPUTS}
    for size in VOCABULARY_SIZES:
        corpus = corpora.zipf_corpus(size, 4_000_000, has_every_word=True)
        for output in OUTPUTS:
            settings = {"architecture": "lbl", "dim": 100, "output": output, "threads": threads}
            model = vsm.NeuralLM(clustering="frequency", tree="huffman", device="cpu", **settings)
            speeds[output].append(jobs.first_seconds_of(model, corpus, 3))
        print(f"{size:,} words:", *(f"{output} {speeds[output][-1]:,.0f}" for output in OUTPUTS))
    plot(speeds, f"{harness.processor_name()}, {threads} threads")


def plot(speeds: dict[str, list[float]], machine: str) -> None:
    from matplotlib.figure import Figure

    axes = Figure((6.4, 4), layout="constrained").subplots()
    for output, values in speeds.items():
        axes.loglog(VOCABULARY_SIZES, values, marker="o", label=output)
    axes.set_xticks(VOCABULARY_SIZES, [f"{size:,}" for size in VOCABULARY_SIZES])
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="Words in the vocabulary", ylabel="Words trained on in a second")
    axes.set_title(f"Log-bilinear model, dimension 100\n{machine}", fontsize="medium")
    axes.grid(alpha=0.3)
    axes.legend(title="Output layer", loc="lower left")
    axes.figure.savefig(ROOT / "docs/output-layers.png", dpi=110)


def morphology(threads: int) -> None:
    folder = corpora.data_file("parallel/multi30k/tok")
    names = "train.lc.norm.tok.cs.gz", "val.lc.norm.tok.cs", "test_2016_flickr.lc.norm.tok.cs"
    train, valid, test = (folder / name for name in names)
    print_header("Czech", "Validation", "Test", "Unknown in the test")
    for label, morphemes in {"Words": None, "Words and morphemes": "morfessor"}.items():
        settings = tomllib.loads((ROOT / "examples/czech.toml").read_text())
        model = vsm.NeuralLM(threads=threads, **settings)
        model.fit(train, validation=valid, morphemes=morphemes, callbacks=[log_epoch])
        found = model.perplexity(test)
        print_row(
            label, f"{model.perplexity(valid):.1f}", f"{found:.1f}", f"{found.unknown_rate:.1%}"
        )
    unseen = [
        word for word in vsm.Corpus.from_text(valid).vocabulary if word not in model.vocabulary
    ]
    print_header("Unseen word", "Nearest")
    for word in unseen[:6]:
        nearest = model.vectors.nearest(model.vectors_for([word])[word], 3)
        print_row(word, ", ".join(key for key, _ in nearest))


@click.command()
@click.argument("part", type=click.Choice(["perplexity", "speed", "vocabulary", "morphology"]))
@click.argument("recipes", nargs=-1)
@click.option("--threads", default=2, show_default=True)
@click.option("--rounds", default=2, show_default=True, help="Runs of each library.")
def main(part: str, recipes: tuple[str, ...], threads: int, rounds: int) -> None:
    print(f"{harness.processor_name()}, {threads} threads")
    {
        "perplexity": lambda: perplexities(recipes, threads),
        "speed": lambda: speed(recipes, threads, rounds),
        "vocabulary": lambda: vocabulary(threads),
        "morphology": lambda: morphology(threads),
    }[part]()


if __name__ == "__main__":
    main()
