"""N-gram models beside KenLM: agreement, size, pruning, mixing and scale."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np

import vsmcore as vsm
from benchmarks import corpora, harness, peers
from benchmarks.harness import print_header, print_row
from benchmarks.neural_lm import ROOT, recipe, treebank

STORES = {
    "hash": {},
    "trie": {"store": "trie"},
    "trie, 4 bits": {"store": "trie", "bits": 4},
    "bloom": {"store": "bloom"},
}
VSMCORE = [sys.executable, "-m", "vsmcore"]


def run(*commands: list[object], source: Path | None = None) -> harness.Figures:
    """One after another. The first reads `source`."""
    with open(source or os.devnull) as text:
        runs = [
            harness.run_command(list(map(str, one)), stdin=text, stderr=subprocess.DEVNULL)[1]
            for one in commands
        ]
    return {
        "seconds": sum(one["process_seconds"] for one in runs),
        "megabytes": max(one["peak_megabytes"] for one in runs),
    }


def arpa_rows(path: Path) -> dict[str, list[float]]:
    rows = (line.split("\t") for line in path.read_text().splitlines() if "\t" in line)
    return {row[1]: [float(row[0]), float([*row, 0][2])] for row in rows if row[1] != "<s>"}


def agreement(folder: Path) -> None:
    """lmplz refuses <unk> in its text, so both get it under another name."""
    text = corpora.unpack(treebank("train"), folder / "train.txt")
    text.write_text(text.read_text().replace("<unk>", "UNK"))
    print_header("Order", "Pruning", "Test perplexity", "N-grams", "Largest difference from lmplz")
    for order, counts in [(3, [0]), (5, [0]), (5, [0, 1, 1, 2]), (3, [7, 7, 9])]:
        vsm.NgramLM(order=order, prune_counts=counts).fit(text).save(folder / "own.arpa")
        run(
            [
                peers.program("lmplz"),
                "-S",
                "1G",
                "-o",
                order,
                "--arpa",
                folder / "peer.arpa",
                "--prune",
                *counts,
            ],
            source=text,
        )
        own, peer = arpa_rows(folder / "own.arpa"), arpa_rows(folder / "peer.arpa")
        if own.keys() != peer.keys():
            raise SystemExit("lmplz has other n-grams")
        worst = np.abs(np.array(list(own.values())) - [peer[ngram] for ngram in own]).max()
        model = vsm.NgramLM(order=order, prune_counts=counts).fit(treebank("train"))
        print_row(
            order,
            counts,
            f"{model.perplexity(treebank('test')):.3f}",
            f"{len(own):,}",
            f"{worst:.0e}",
        )


def stores(folder: Path) -> None:
    lines = corpora.unpack(corpora.wikipedia(), folder / "wiki.txt").read_text().splitlines()
    cut = len(lines) * 99 // 100
    model = vsm.NgramLM().fit(lines[:cut])
    print_header(
        "Store", "Bytes an n-gram", "Perplexity", "Mean change in a token's log probability"
    )
    exact = np.concatenate(model.score(lines[cut:], per_token=True))
    for name, settings in STORES.items():
        (copy := model.converted(**settings) if settings else model).save(folder / "own.vsm")
        change = np.abs(np.concatenate(copy.score(lines[cut:], per_token=True)) - exact).mean()
        size = (folder / "own.vsm").stat().st_size / sum(copy.n_ngrams)
        print_row(name, f"{size:.2f}", f"{copy.perplexity(lines[cut:]):.1f}", f"{change:.3f}")


def pruning() -> None:
    from matplotlib.figure import Figure

    corpus = vsm.Corpus.from_text(treebank("train"))
    axes = Figure((6.4, 4), layout="constrained").subplots()
    counts = [(0,), (0, 0, 0, 1), (0, 0, 1), (0, 1), (0, 2), (0, 4), (0, 9)]
    sizes = [30_000, 60_000, 125_000, 250_000, 500_000, 1_000_000, 2_400_000]
    for smoothing, line in {"kneser-ney": "-", "witten-bell": ":"}.items():
        for name, values, colour in [("prune_counts", counts, "C0"), ("max_ngrams", sizes, "C1")]:
            models = [vsm.NgramLM(smoothing=smoothing, **{name: one}).fit(corpus) for one in values]
            points = [(sum(model.n_ngrams), model.perplexity(treebank("test"))) for model in models]
            label = f"{smoothing.title()}, by {'counts' if name == 'prune_counts' else 'entropy'}"
            axes.semilogx(*zip(*points, strict=True), line, color=colour, marker="o", label=label)
    axes.set_xticks(
        [30_000, 100_000, 300_000, 1_000_000], ["30,000", "100,000", "300,000", "1,000,000"]
    )
    axes.set(xlabel="N-grams in the model", ylabel="Test perplexity")
    axes.set_title("Pruning a 5-gram model of the Penn Treebank", fontsize="medium")
    axes.grid(alpha=0.3)
    axes.legend()
    axes.figure.savefig(ROOT / "docs/pruning.png", dpi=110)


def mixing(lstm: str | None) -> None:
    train, valid = treebank("train"), treebank("valid")
    neural = vsm.load(lstm) if lstm else vsm.NeuralLM(**recipe("lstm")).fit(train, validation=valid)
    mixture = vsm.MixtureLM([neural, vsm.NgramLM().fit(train)]).fit(valid)
    print_header("Model", "Weight", "Test perplexity")
    for name, weight, model in zip(
        ["LSTM", "5-gram", "Mixed"], [*mixture.weights, 1], [*mixture.models, mixture], strict=True
    ):
        print_row(name, f"{weight:.2f}", f"{model.perplexity(treebank('test')):.1f}")


def scale(folder: Path, threads: int) -> None:
    text, model = corpora.enlarge(corpora.wikipedia(), folder / "large.txt"), folder / "own.vsm"
    options = ["--memory", "1G", "--store", "trie", "--threads", threads]
    figures = run([*VSMCORE, "train", "ngram", text, "-o", model, *options])
    print_header("N-grams", "Whole process, s", "Memory, MB")
    print_row(
        f"{sum(vsm.load(model).n_ngrams):,}",
        f"{figures['seconds']:.0f}",
        f"{figures['megabytes']:,.0f}",
    )


@click.command()
@click.argument(
    "parts",
    nargs=-1,
    required=True,
    type=click.Choice(["agreement", "stores", "pruning", "mixing", "scale"]),
)
@click.option("--lstm", metavar="FILE", help="The LSTM to mix, in place of training its recipe.")
@click.option("--threads", default=2, show_default=True)
def main(parts: tuple[str, ...], lstm: str | None, threads: int) -> None:
    print(f"{harness.processor_name()}, {threads} threads")
    with tempfile.TemporaryDirectory() as folder:
        for part in parts:
            {
                "agreement": lambda: agreement(Path(folder)),
                "stores": lambda: stores(Path(folder)),
                "pruning": pruning,
                "mixing": lambda: mixing(lstm),
                "scale": lambda: scale(Path(folder), threads),
            }[part]()


if __name__ == "__main__":
    main()
