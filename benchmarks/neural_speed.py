"""Training speed of the neural models: against another version, and with a core taken."""

import contextlib
import functools
import gzip
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from benchmarks import harness, jobs, neural_lm, sentence_data, sentences
from benchmarks.harness import Figures, print_header, print_row

N_SENTENCES = 10_000
SPEED = "words_per_second"

Measurement = Callable[..., Figures]


def measurements(folder: Path) -> dict[str, Measurement]:
    """One epoch of each model. Each takes `threads`, and the `python` that runs it."""
    with gzip.open(neural_lm.treebank("train"), "rt") as file:
        lines = list(file)
    every_word = sorted({word for line in lines for word in line.split()})
    last_lines = (" ".join(every_word[i : i + 20]) + "\n" for i in range(0, len(every_word), 20))
    text = folder / "text.txt"
    text.write_text("".join(itertools.chain(lines[:N_SENTENCES], last_lines)))

    def language_model(**settings: object) -> Measurement:
        given = settings | {"corpus": text, "epochs": 1}
        return functools.partial(harness.run, jobs.vsmcore_train_lm, **given)

    dcnn = sentences.settings_of("sst2-dcnn") | {"kind": "DCNN", "epochs": 1, "held_out": 0}
    return {
        "NeuralLM()": language_model(),
        "lbl-nce": language_model(**neural_lm.recipe("lbl-nce")),
        "lbl-tree": language_model(**neural_lm.recipe("lbl-tree")),
        "sst2-dcnn": functools.partial(harness.run, sentence_data.train, **dcnn),
    }


@contextlib.contextmanager
def one_core_taken() -> Iterator[None]:
    process = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        yield
    finally:
        process.kill()
        process.wait()


def print_pair(name: str, rounds: int, first: Measurement, second: Measurement) -> None:
    runs = list(harness.alternate(rounds, first=first, second=second).values())
    speeds = (f"{harness.median(own, SPEED):,.0f}" for own in runs)
    print_row(f"`{name}`", *speeds, harness.ratio(runs[1], runs[0], SPEED, digits=2))


@click.command()
@click.argument("part", type=click.Choice(["versions", "busy"]))
@click.argument("names", nargs=-1)
@click.option("--other", help="The Python of an environment that has the other version.")
@click.option("--rounds", default=3, show_default=True)
def main(part: str, names: tuple[str, ...], other: str | None, rounds: int) -> None:
    """Run it on two cores."""
    if part == "versions" and not other:
        raise click.UsageError("give --other")
    print(harness.processor_name())
    with tempfile.TemporaryDirectory() as folder:
        models = measurements(Path(folder))
        models = {name: models[name] for name in names or models}
        if part == "versions":
            print_header("Words/s", "The other version", "This one", "Gain")
            for name, measure in models.items():
                ours = functools.partial(measure, threads=2)
                print_pair(name, rounds, functools.partial(ours, python=other), ours)
            return
        print_header("Words/s, with a core taken", "One thread", "Two", "Ratio")
        with one_core_taken():
            for name, measure in models.items():
                print_pair(name, rounds, *(functools.partial(measure, threads=n) for n in (1, 2)))


if __name__ == "__main__":
    main()
