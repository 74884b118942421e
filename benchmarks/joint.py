"""Joint spaces: the recipes' scores, and the bilingual model's speed beside PyTorch."""

import functools
from pathlib import Path
from typing import Any

import click
import numpy as np

import vsmcore as vsm
from benchmarks import harness
from benchmarks.corpora import data_file, multi30k
from benchmarks.harness import print_header, print_row
from benchmarks.jobs import timed
from vsmcore.cli.options import tomllib

RECIPES = Path(__file__).parents[1] / "examples/joint"
TEST = "test_2016_flickr"


def recipe(name: str) -> dict[str, Any]:
    return tomllib.loads((RECIPES / f"{name}.toml").read_text())


def flickr8k(part: str) -> tuple[Path, Path]:
    return tuple(
        data_file(f"image-text/flickr8k/{part}.{name}")
        for name in ("features.npy", "captions.tsv.gz")
    )


def topics(language: str, part: str) -> tuple[list[str], list[str]]:
    folder = {"en": "eng", "de": "deu"}[language]
    return vsm.read_labelled(
        data_file(f"crosslingual/sib200/{folder}_Latn/{part}.tsv"), label_column="category"
    )


def percent(result: vsm.Evaluation) -> str:
    return f"{100 * result.score:.1f}"


def bilingual(threads: int) -> None:
    print_header("Recipe", "Direction", "Ranked first, by cosine", "By CSLS", "Seconds")
    for name, pair in [
        ("bilingual-pivot", ("de", "fr")),
        ("bilingual-bi", ("en", "de")),
        ("bilingual", ("en", "de")),
    ]:
        model = vsm.BilingualModel(threads=threads, **recipe(name))
        languages = dict.fromkeys(["en", *pair])
        _, seconds = timed(functools.partial(model.fit, multi30k("train", *languages)))
        found = list(vsm.evaluate(model, multi30k(TEST, *pair)).sections.values())
        print_row(name, " to ".join(pair), *map(percent, found[:2]), f"{seconds:.0f}")
    print_header("MUSE", "Right first", "Coverage")
    for pair in (["en", "de"], ["de", "en"]):
        path = data_file(f"crosslingual/muse/{'-'.join(pair)}.5000-6500.txt")
        found = vsm.evaluate(model, path, task="dictionary", languages=pair)
        print_row(" to ".join(pair), percent(found), f"{found.coverage:.1%}")
    print_header("SIB-200 in German, learned from", "Accuracy", "Majority class")
    for language in ("en", "de"):
        data = [(language, topics(language, "train")), ("de", topics("de", "test"))]
        found = vsm.evaluate(model, data, task="transfer")
        print_row(language, percent(found), percent(found.sections["majority class"]))


def conditional(threads: int) -> None:
    """The control has its sources shuffled, in training and in the test."""
    train, valid, test = (
        tuple(multi30k(part, "de", "en").values()) for part in ("train", "val", TEST)
    )
    settings = recipe("conditional") | {"threads": threads}
    print_header("German to English", "Test perplexity", "BLEU", "Seconds")
    plain = vsm.NeuralLM(
        **{name: settings[name] for name in settings if name in vsm.NeuralLM._declared}
    )
    _, seconds = timed(lambda: plain.fit(train[1], validation=valid[1]))
    print_row("No source", f"{plain.perplexity(test[1]):.1f}", "", f"{seconds:.0f}")
    model, seconds = timed(lambda: vsm.ConditionalLM(**settings).fit(*train, validation=valid))
    print_row(
        "With the source",
        f"{model.perplexity(*test):.1f}",
        f"{vsm.evaluate(model, test).score:.1f}",
        f"{seconds:.0f}",
    )
    train, valid, test = (
        (_shuffled(sources), targets) for sources, targets in (train, valid, test)
    )
    model.fit(*train, validation=valid)
    print_row("With shuffled sources", f"{model.perplexity(*test):.1f}", "", "")


def _shuffled(path: Path) -> list[list[str]]:
    lines = list(vsm.Corpus.from_text(path))
    return [lines[row] for row in np.random.default_rng(0).permutation(len(lines))]


def images(threads: int) -> None:
    train, test = flickr8k("train"), flickr8k("test")
    print_header("Recipe", "Captions at 1, 5, 10", "Images at 1, 5, 10", "Seconds")
    for name in ("image-text-lstm", "image-text"):
        model = vsm.ImageTextModel(threads=threads, **recipe(name))
        _, seconds = timed(functools.partial(model.fit, *train, validation=flickr8k("dev")))
        found = list(map(percent, vsm.evaluate(model, test).sections.values()))
        print_row(name, ", ".join(found[:3]), ", ".join(found[3:]), f"{seconds:.0f}")
    print_header("Captioner, trained on", "BLEU-4")
    print_row("Images and captions", f"{vsm.evaluate(model, test, task='bleu').score:.1f}")
    model.fit_captioner(vsm.read_labelled(train[1], column=2, label_column=1, header=False)[0])
    print_row("Text alone", f"{vsm.evaluate(model, test, task='bleu').score:.1f}")


def speed(threads: int, rounds: int) -> None:
    from benchmarks import torch_bilingual

    harness.print_race_header()
    for name in ("bilingual", "bilingual-bi"):
        given = recipe(name) | {"epochs": 2, "threads": threads}
        ways = {
            way: functools.partial(
                harness.run, torch_bilingual.train, sparse=way == "sparse", **given
            )
            for way in ("sparse", "dense")
        }
        ours = functools.partial(harness.run, torch_bilingual.train_vsmcore, **given)
        harness.race(f"`{name}`", ways, ours, rounds)


@click.command()
@click.argument(
    "parts", nargs=-1, type=click.Choice(["bilingual", "conditional", "images", "speed"])
)
@click.option("--threads", default=2, show_default=True)
@click.option("--rounds", default=2, show_default=True, help="Runs of each library.")
def main(parts: tuple[str, ...], threads: int, rounds: int) -> None:
    print(f"{harness.processor_name()}, {threads} threads")
    known = {
        "bilingual": bilingual,
        "conditional": conditional,
        "images": images,
        "speed": functools.partial(speed, rounds=rounds),
    }
    for part in parts or known:
        known[part](threads)


if __name__ == "__main__":
    main()
