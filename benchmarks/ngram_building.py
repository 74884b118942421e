"""From text to a 5-gram model, beside KenLM's lmplz and build_binary: time and memory."""

import functools
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks import corpora, harness, peers
from benchmarks.harness import alternate, median, print_header, print_row, ratio
from benchmarks.ngrams import VSMCORE, run


def ways(text: Path, folder: Path) -> dict[str, Callable[[], harness.Figures]]:
    arpa = folder / "lm.arpa"
    binary = folder / "lm.binary"
    options = ["-o", 5, "-S", "4G", "-T", folder]

    def piped(lmplz: list[object], build_binary: list[object]) -> list[object]:
        commands = [*lmplz, *options], [*build_binary, "/dev/stdin", binary]
        line = " | ".join(shlex.join(map(str, command)) for command in commands)
        return ["bash", "-o", "pipefail", "-c", line]

    def measured(*commands: list[object]) -> harness.Figures:
        figures = run(*commands, source=text)
        for output in folder.glob("lm.*"):
            output.unlink()
        return figures

    lmplz = peers.program("lmplz")
    build_binary = peers.program("build_binary")
    train = [*VSMCORE, "train", "ngram", text, "-o"]
    commands = {
        "KenLM's `lmplz`, piped to its `build_binary`": [piped([lmplz], [build_binary])],
        "KenLM's two programs, with an ARPA file between": [
            [lmplz, *options, "--arpa", arpa],
            [build_binary, arpa, binary],
        ],
        "`vsmcore train ngram -o lm.binary`": [[*train, binary]],
        "`vsmcore train ngram -o lm.vsm`": [[*train, folder / "lm.vsm"]],
        "`vsmcore lmplz`, piped to `vsmcore build_binary`": [
            piped([*VSMCORE, "lmplz"], [*VSMCORE, "build_binary"])
        ],
        "vsmcore's two programs, with an ARPA file between": [
            [*VSMCORE, "lmplz", *options, "--arpa", arpa],
            [*VSMCORE, "build_binary", arpa, binary],
        ],
    }
    return {name: functools.partial(measured, *steps) for name, steps in commands.items()}


def print_table(results: dict[str, list[harness.Figures]]) -> None:
    """The memory of a pipe's programs is not measured."""
    best = min(
        (runs for name, runs in results.items() if name.startswith("KenLM")),
        key=lambda runs: median(runs, "seconds"),
    )
    print_header("Way", "Seconds", "Gain on KenLM's faster way", "Memory, MB")
    for name, runs in results.items():
        gain = "" if name.startswith("KenLM") else ratio(best, runs, "seconds")
        memory = "" if "pipe" in name else f"{median(runs, 'megabytes'):,.0f}"
        print_row(name, f"{median(runs, 'seconds'):.1f}", gain, memory)


@click.command()
@click.option("--rounds", default=2, show_default=True, help="Runs of each way.")
def main(rounds: int) -> None:
    print(harness.processor_name())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        text = corpora.unpack(corpora.wikipedia(), folder / "wiki.txt")
        print_table(alternate(rounds, **ways(text, folder)))


if __name__ == "__main__":
    main()
